// Labels and annotations are shared. A write that replaces the whole map takes other people's entries with it.
import type { HistoryEvent } from '#events';
import { childPath, formatRef, refOf, type KubeObject } from '#kube';
import { groupBy, isControlPlane, isOwnCreation, uniqueBy, type Observation, type Write } from '#trial';
import { shapeOf, triggerOfWrite, type Finding } from './finding.js';
import { SHARED_MAPS, type SharedMap } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle, type Trial } from './oracle.js';

/** No reconciler has a reason to remove this one by name. */
const STRANGER = 'relist.invalid/stranger';
/** Each takes a run of the whole history. */
const MOST_EXPERIMENTS = 3;

interface Loss {
  map: SharedMap;
  name: string;
  edit: Write;
  removal: Write;
  isOwnObject: boolean;
}

export const overwritten: Oracle = {
  kind: 'lost-update',
  check: (trial) => (isLoopFreeBaseline(trial) ? findOverwrites(trial) : []),
};

async function findOverwrites(baseline: Trial): Promise<Finding[]> {
  const alike = groupBy(lossesIn(baseline.seen), ({ map, edit }) => `${edit.kind} ${map.path}`);
  const findings: Finding[] = [];
  for (const losses of alike.slice(0, MOST_EXPERIMENTS))
    if (await removesAnyEntry(losses[0]!, baseline)) findings.push(...losses.map(findingOf));
  return findings;
}

function namesIn(map: SharedMap, object: KubeObject | undefined): string[] {
  return Object.keys((object && map.metadataOf(object)?.[map.field]) ?? {});
}

function removedBy({ before, after }: Write, map: SharedMap): string[] {
  const kept = namesIn(map, after);
  return after ? namesIn(map, before).filter((name) => !kept.includes(name)) : [];
}

/** The entries that an event of the log added, and the reconciler then removed. */
function lossesIn({ writes }: Observation): Loss[] {
  const losses: Loss[] = [];
  for (const life of groupBy(writes, ({ id }) => id)) {
    for (const removal of life.filter(({ by, before }) => by && before)) {
      for (const map of SHARED_MAPS) {
        for (const name of removedBy(removal, map)) {
          const edit = life.findLast(
            ({ position, before }) => position < removal.position && !namesIn(map, before).includes(name),
          );
          if (edit && !edit.by && !edit.byStandIn && namesIn(map, edit.event?.after).includes(name))
            losses.push({ map, name, edit, removal, isOwnObject: life.some(isOwnCreation) });
        }
      }
    }
  }
  return uniqueBy(losses, ({ edit, map }) => `${edit.id} ${map.path}`);
}

/** An entry that asks for some work may rightly be removed when that is done. One that means nothing may not. */
async function removesAnyEntry({ map, edit }: Loss, baseline: Trial): Promise<boolean> {
  const after = structuredClone(edit.event!.after!);
  map.metadataOf(after)![map.field]![STRANGER] = 'true';
  const event: HistoryEvent = { ...edit.event!, after };
  const { schedule } = baseline.seen;
  const steps = schedule.steps.map((step) => (step.event === edit.event ? { ...step, event } : step));
  const { seen } = await baseline.withSchedule({ ...schedule, steps });
  return seen.writes.some((write) => write.by && write.id === edit.id && removedBy(write, map).includes(STRANGER));
}

function findingOf({ map, name, edit, removal, isOwnObject }: Loss): Finding {
  const object = refOf(edit.after!);
  const actor = edit.event?.actor;
  // It may mean to keep its own child exactly as it made it. That cannot win against Kubernetes, or spare a rollout.
  const mayBeMeant = isOwnObject && !isControlPlane(actor) && !map.rollsPods;
  const expected = map.metadataOf(removal.before!)?.[map.field]?.[name];
  return {
    kind: 'lost-update',
    cause: 'overwritten',
    severity: mayBeMeant ? 'warning' : 'error',
    subject: removal.by?.key?.ref,
    triggerKind: edit.kind,
    trigger: triggerOfWrite(edit),
    changes: [{ object, path: childPath(map.path, name), expected, actual: null }],
    marks: [shapeOf(object.kind, map.path)],
    fromMs: removal.atMs,
    summarize: (subjects) =>
      `Reconciling ${subjects} replaces all of ${map.path} of ${formatRef(object)}, ` +
      `and so removes ${name}, which ${actor ?? 'somebody else'} had set.`,
  };
}
