import { equal, groupKind, isMap, objectId, type KubeObject } from '#kube';
import { existing, isOwnCreation, touches, uniqueBy, type Read } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { fromScratch } from '../final-state/from-scratch.js';
import type { Trial } from '../oracle.js';
import { compareStates } from '../state/compare-states.js';
import { FieldSet } from '../state/noise.js';
import type { Blamed, Comparing, Excuse } from './excuse.js';

const OBJECT_NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** Keeping the last good state while an input is gone is a choice that many reconcilers make on purpose. */
export const awaitedInput: Excuse = async (difference, comparing) => {
  const { scratch } = comparing;
  if (!scratch.objectOf(difference.key)) return undefined;
  if (!scratch.trial.abilities.has('sees-reads'))
    return (await comesWithMissingInputs(difference, comparing)) ? 'it waits for a missing input' : undefined;
  const awaited = awaitedRead(difference, comparing);
  return awaited && `it waits for a missing ${awaited.type.kind}`;
};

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
    return !writer.reads.some(isSame) || (writer.reads.some(isFoundInput) && !reads.some(isFoundInput));
  });
}

/** Where reads cannot be seen: from scratch it leaves the object alone, and it writes the field once it has what is missing. */
async function comesWithMissingInputs(
  difference: Blamed,
  { kind, scratch, expected, actual }: Comparing,
): Promise<boolean> {
  const id = scratch.state.realId(difference.stableId);
  if (id !== difference.key.id && scratch.writesTo(id).some(({ by }) => by)) return false;
  const baseline = kind === 'history-dependent' ? actual : expected;
  return (await baseline.trial.once(fieldsThatNeedMissingInputs)).overlaps(difference);
}

async function fieldsThatNeedMissingInputs(baseline: Trial): Promise<FieldSet> {
  const scratch = await baseline.once(fromScratch);
  const missing = missingInputs(await finalStateOf(baseline));
  if (missing.length === 0) return new FieldSet();
  const { schedule } = scratch.trial.seen;
  const supplied = await baseline.withSchedule({
    ...schedule,
    initial: [...schedule.initial, ...missing.map(existing)],
  });
  return new FieldSet(compareStates(scratch.state, (await finalStateOf(supplied)).state));
}

/** Inputs that were deleted, and for each that an edit stopped naming, a copy under every name that the spec now holds. */
function missingInputs(history: FinalState): KubeObject[] {
  const { writes, final, requestedKinds } = history.seen;
  const isInput = (object: KubeObject): boolean =>
    requestedKinds.has(groupKind(object)) && !history.isChild(objectId(object));
  const inputs = final.all().filter(isInput);
  const candidates: KubeObject[] = [];
  for (const { by, before, after, id } of writes.toReversed()) {
    if (!before || !isInput(before)) continue;
    if (!after) candidates.push({ ...before, metadata: { ...before.metadata, deletionTimestamp: undefined } });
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
