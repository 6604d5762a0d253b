import { equal, refId, refOf, type ObjectRef } from '#kube';
import {
  compareStates,
  finalStateOf,
  toChange,
  variationOf,
  writtenState,
  type FieldChange,
  type Finding,
  type Trial,
} from '#oracles';
import { groupBy, objectOf, uniqueBy, type Write } from '#trial';
import { divergenceOf, idOfFinding } from '../divergence.js';
import { check, type Judge } from '../lab/judge.js';
import type { Lab } from '../lab/lab.js';
import type { UpgradeStep } from '../report.js';

/** How the second version's final objects differ from the first's. */
export async function finalChanges(first: Lab, last: Lab): Promise<FieldChange[]> {
  const [older, newer] = [await first.baseline(), await last.baseline()];
  const [old, current] = [writtenState(older), writtenState(newer)];
  const all = compareStates(old, current);
  const randomInOlder = await variationOf(await finalStateOf(older)).varying(all, 'before');
  const random = await variationOf(await finalStateOf(newer)).varying(randomInOlder, 'after');
  const differences = all.filter((difference) => !random.includes(difference));
  return differences.map((difference) => toChange(difference, old, current));
}

/** Starts the newer version on what the older one left; for a rollback, then the older one again. */
export async function rehearse(older: Lab, newer: Lab, isRollback: boolean, judge: Judge): Promise<UpgradeStep> {
  const baseline = await older.baseline();
  const upgrade = takingOver(newer, baseline);
  const [successor, predecessor] = isRollback ? [older, newer] : [newer, older];
  const lab = isRollback ? takingOver(older, await upgrade.baseline()) : upgrade;
  const { driver } = successor.subject;
  const { initial, writes } = (await lab.baseline()).seen;

  const idOf = (finding: Finding): string => idOfFinding(driver.name, finding);
  const alone = new Set((await troubles(successor)).map(idOf));
  const findings = await judge.verdictOn(
    (await troubles(lab)).filter((finding) => !alone.has(idOf(finding))),
    lab,
    [],
  );
  const refused = findings.flatMap(({ request }) =>
    request?.error ? { object: request.ref, message: request.error.message } : [],
  );
  const failures = groupBy(
    findings.filter(({ request }) => !request),
    idOf,
  ).map((alike) => divergenceOf(alike, driver, lab.given, []).divergence);

  const existed = writes.filter((write) => initial.get(objectOf(write), objectOf(write).metadata));
  const left = [...writtenState(baseline).refs.values()].filter((ref) => initial.get(ref, ref));
  return {
    from: predecessor.subject.driver.version,
    to: driver.version,
    takenOver: left.length,
    refused: uniqueBy(refused, ({ object }) => refId(object)),
    failures: failures.map(({ kind, cause, summary }) => ({ kind, cause, summary })),
    deleted: refsOf(existed.filter(({ after }) => !after)),
    restarted: refsOf(
      existed.filter(
        ({ before, after }) => after?.['spec']?.template && !equal(before?.['spec']?.template, after['spec'].template),
      ),
    ),
  };
}

function takingOver(successor: Lab, { seen }: Trial): Lab {
  const schedule = { initial: [], steps: [], startMs: seen.end.atMs };
  const initial = seen.final.fork();
  successor.subject.driver.install?.(initial, schedule);
  return successor.withCase(
    { events: [], identities: [], seed: successor.given.seed + schedule.startMs },
    { schedule, initial, patient: true },
  );
}

async function troubles(lab: Lab): Promise<Finding[]> {
  const findings = [
    ...(await check(lab, [], 'crash')),
    ...(await check(lab, [], 'hot-loop')),
    ...(await check(lab, [], 'rejected-write')),
  ];
  return findings.filter(({ severity }) => severity === 'error');
}

function refsOf(writes: Write[]): ObjectRef[] {
  return uniqueBy(writes, ({ id }) => id).map((write) => refOf(objectOf(write)));
}
