import type { HistoryEvent } from '#events';
import { equal, groupKind, isMap, objectId, type KubeObject } from '#kube';
import { asWritten, existing, isOwnCreation, touches, uniqueBy, type Read } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { fromScratch } from '../final-state/from-scratch.js';
import type { Trial } from '../oracle.js';
import type { FieldSet } from '../state/noise.js';
import { perhaps, type Blamed, type Comparing, type Excuse } from './excuse.js';

const OBJECT_NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** Keeping the last good state while an input is gone is a choice that many reconcilers make on purpose. */
export const awaitedInput: Excuse = async (difference, comparing) => {
  const { scratch } = comparing;
  if (!scratch.objectOf(difference.key)) return undefined;
  const seesReads = scratch.trial.abilities.has('sees-reads');
  const awaited = seesReads ? awaitedRead(difference, comparing) : undefined;
  if (seesReads && !awaited) return undefined;
  // What it builds while it waits is its answer to the absence, and must not be stale.
  const id = scratch.state.realId(difference.stableId);
  if (id !== difference.key.id && scratch.writesTo(id).some(({ by }) => by) && difference.before !== undefined)
    return undefined;
  const supplied = await comparing.baseline.once(fieldsThatNeedMissingInputs);
  const isExplained = supplied ? supplied.overlaps(difference) : seesReads && difference.before === undefined;
  return isExplained ? perhaps(`it waits for a missing ${awaited?.type.kind ?? 'input'}`) : undefined;
};

/** A fault let the log delete an input before the work was done. Once that is back, the reconciler finishes. */
export const interruptedWork: Excuse = async (difference, { kind, expected, actual }) => {
  const resumed = kind === 'fault-dependent' ? await actual.trial.once(withInputsBack) : undefined;
  const usual = resumed && (await expected.trial.once(withInputsBack));
  if (!resumed?.unsettled || !usual?.unsettled || resumed.differencesFrom(usual).overlaps(difference)) return undefined;
  // What should have gone with the input is wanted again on both sides, and that excuses nothing.
  return usual.differencesFrom(expected).overlaps(difference) ? undefined : perhaps('it waits for a deleted input');
};

async function withInputsBack(trial: Trial): Promise<FinalState | undefined> {
  const final = await finalStateOf(trial);
  const deleted = missingInputs(final).filter((object) => final.writesTo(objectId(object)).length > 0);
  const events = deleted.map((object): HistoryEvent => ({ ...existing(asWritten(object)), action: 'create' }));
  return events.length > 0 ? finalStateOf(await final.repaired.carryOn({ events })) : undefined;
}

function awaitedRead(difference: Blamed, { scratch, actual }: Comparing): Read | undefined {
  const { writer, key } = difference;
  const reads = scratch.seen.latest.get(key)?.reads ?? [];
  const builtFromScratch = scratch.lastWrite(difference)?.by !== undefined && difference.before !== undefined;
  return reads.find((read) => {
    if (read.implied || read.items.length > 0 || read.id === key.id) return false;
    const writes = read.id ? actual.writesTo(read.id) : actual.seen.writes.filter((write) => touches(write, read));
    if (writes.some(isOwnCreation)) return false;
    if (writes.some(({ after }) => !after)) return true;
    // It never existed. That explains the difference only if, since it last wrote the field, the key has turned to it
    // or has given up every other input of its kind.
    if (builtFromScratch) return false;
    const isSame = (other: Read): boolean =>
      other.kind === read.kind && other.id === read.id && equal(other.query, read.query);
    const isFoundInput = ({ kind, id, items }: Read): boolean =>
      kind === read.kind && id !== undefined && id !== key.id && items.length > 0 && !actual.isChild(id);
    const hasGivenUpOthers = read.id !== undefined && writer.reads.some(isFoundInput) && !reads.some(isFoundInput);
    return !writer.reads.some(isSame) || hasGivenUpOthers;
  });
}

/** What it writes from scratch once it has what is missing. Nothing if there is no telling what that would be. */
async function fieldsThatNeedMissingInputs(baseline: Trial): Promise<FieldSet | undefined> {
  const scratch = await baseline.once(fromScratch);
  const missing = missingInputs(await finalStateOf(baseline));
  if (missing.length === 0) return undefined;
  const { schedule } = scratch.trial.seen;
  const supplied = await baseline.withSchedule({
    ...schedule,
    initial: [...schedule.initial, ...missing.map(existing)],
  });
  return (await finalStateOf(supplied)).differencesFrom(scratch);
}

/** Inputs that were deleted, and for each that an edit stopped naming, a copy under every name that the spec now holds. */
function missingInputs(history: FinalState): KubeObject[] {
  const { writes, final, reconciles } = history.seen;
  const requestedKinds = new Set([
    ...history.seen.requestedKinds,
    ...reconciles.flatMap(({ reads }) => reads.map(({ kind }) => kind)),
  ]);
  const keys = new Set(history.trial.abilities.has('sees-reads') ? reconciles.map(({ key }) => key.id) : []);
  const isReadByOthers = (id: string): boolean =>
    reconciles.some(({ key, reads }) => key.id !== id && reads.some((read) => read.id === id));
  const isInput = (object: KubeObject): boolean =>
    requestedKinds.has(groupKind(object)) && !history.isChild(objectId(object));
  const inputs = final.all().filter(isInput);
  const candidates: KubeObject[] = [];
  for (const { by, before, after, id } of writes.toReversed()) {
    if (!before || !isInput(before)) continue;
    if (!after && (!keys.has(id) || isReadByOthers(id)))
      candidates.push({ ...before, metadata: { ...before.metadata, deletionTimestamp: undefined } });
    if (!after || by) continue;
    const names = namesIn(history.writesTo(id).at(-1)?.after?.['spec']);
    const dropped = namesIn(before['spec']).filter((name) => !names.includes(name));
    for (const input of inputs.filter(({ metadata }) => dropped.includes(metadata.name)))
      candidates.push(...names.map((name) => ({ ...input, metadata: { ...input.metadata, name, uid: undefined } })));
  }
  return uniqueBy(candidates, objectId).filter((object) => !final.get(object, object.metadata));
}

function namesIn(value: unknown): string[] {
  if (typeof value === 'string') return OBJECT_NAME.test(value) ? [value] : [];
  return isMap(value) || Array.isArray(value) ? Object.values(value).flatMap(namesIn) : [];
}
