// Objects of one name in two namespaces are strangers. One must not take the other's children for its own.
import { formatRef, objectId, refId } from '#kube';
import { isOwnCreation, uniqueBy, type Observation, type QueueKey } from '#trial';
import { finalStateOf } from './final-state/final-state.js';
import { withoutNoise } from './final-state/variation.js';
import { triggerOf, type Finding } from './finding.js';
import { isInUse } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';
import { compareStates, refsOf, shapeOfDifference, State, toChange, type Difference } from './state/compare-states.js';

/** Each takes a run of the whole history. */
const MOST_PAIRS = 3;

interface Pair {
  reader: QueueKey;
  maker: QueueKey;
}

export const namesake: Oracle = {
  kind: 'collision',
  name: 'objects of one name',
  needs: ['sees-reconciles', 'sees-reads'],
  check: (trial) => (trial.choices.length > 0 ? [] : findNamesakes(trial)),
};

async function findNamesakes(baseline: Trial): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const pair of pairsIn(baseline.seen).slice(0, MOST_PAIRS)) findings.push(...(await goesWithout(pair, baseline)));
  return findings;
}

/** The keys that last read what another of their name has made. */
function pairsIn({ writes, latest }: Observation): Pair[] {
  const makers = new Map(writes.filter(isOwnCreation).map(({ id, by }) => [id, by?.key]));
  const names = uniqueBy(latest.keys(), ({ id }) => id).map(({ ref }) => ref.name);
  const shared = new Set(names.sort().filter((name, index) => name === names[index - 1]));
  return [...latest.values()].flatMap(({ key: reader, reads }) => {
    if (!shared.has(reader.ref.name)) return [];
    const isNamesake = (key: QueueKey | undefined): boolean =>
      key?.controller === reader.controller && key !== reader && key.ref.name === reader.ref.name;
    const maker = reads.flatMap(({ items }) => items.map((item) => makers.get(objectId(item)))).find(isNamesake);
    return maker ? { reader, maker } : [];
  });
}

/** What the reader makes once the maker is left out of the history, if its own object tells of no difference. */
async function goesWithout({ reader, maker }: Pair, baseline: Trial): Promise<Finding[]> {
  const { schedule } = baseline.seen;
  const alone = await finalStateOf(
    await baseline.withSchedule({
      ...schedule,
      initial: schedule.initial.filter(({ ref }) => refId(ref) !== maker.id),
      steps: schedule.steps.filter(({ event }) => refId(event.ref) !== maker.id),
    }),
  );
  const together = await finalStateOf(baseline);
  if ([alone, together].some(({ unsettled }) => unsettled?.has(reader.id) !== false)) return [];
  const writtenIn = ({ writes }: Observation): State['refs'] => refsOf(writes.filter(({ by }) => by?.key === reader));
  const refs = writtenIn(alone.seen);
  const [wanted, found] = [new State(alone.seen.final, refs, baseline), new State(together.seen.final, refs, baseline)];
  const differences = await withoutNoise(compareStates(wanted, found), alone, together);
  if (differences.some(({ ref }) => refId(ref) === reader.id)) return [];
  const written = writtenIn(together.seen);
  const isLacking = (difference: Difference): boolean => isInUse(difference) && !written.has(refId(difference.ref));
  const hasMadeSuch = ({ ref }: Difference): boolean => [...written.values()].some(({ kind }) => kind === ref.kind);
  const lacking = differences.filter((field) => isLacking(field) && !(field.path === '' && hasMadeSuch(field)));
  const changes = lacking.map((difference) => toChange(difference, wanted, found));
  if (!lacking[0] || !changes[0]) return [];
  const { object, path } = changes[0];
  const loss = path === '' ? `never gets ${formatRef(object)}` : `never gets its own ${path} of ${formatRef(object)}`;
  return [
    {
      kind: 'collision',
      cause: 'namesake',
      severity: 'error',
      subject: reader.ref,
      trigger: triggerOf(schedule.steps.find(({ event }) => refId(event.ref) === reader.id)?.event),
      changes,
      marks: [shapeOfDifference(lacking[0])],
      fromMs: baseline.seen.latest.get(reader)!.startedMs,
      summarize: (subjects) => `${subjects} takes what was made for ${formatRef(maker.ref)} for its own, and ${loss}.`,
    },
  ];
}
