import { isCrashOrFailure } from '#trial';
import { Probe } from '../probe.js';
import { FieldSet } from '../state/noise.js';
import { hasRunToCompletion } from './conventions.js';
import { isMissing, perhaps, type Excuse } from './excuse.js';

/**
 * A backup is made once, from the inputs of its day. Its key then reads nothing but its own object, and a new generation
 * does not start it again. A key that only skips work while its spec is unchanged does start again.
 */
export const oneShot: Excuse = async (difference, { kind, actual }) => {
  const { key } = difference;
  const parent = actual.objectOf(key);
  if (kind === 'order-dependent' || isMissing(difference) || !parent || !actual.trial.abilities.has('sees-reads'))
    return undefined;
  // Only a trial in which things came at other times can have had other inputs.
  if (isCrashOrFailure(actual.trial.choices) && actual.seen.early.size === 0) return undefined;
  const ranWork = actual.seen.writes.some(
    ({ id, after }) => hasRunToCompletion(after) && actual.writesTo(id)[0]?.by?.key === key,
  );
  const wasEdited = (actual.lastEdit(key.id)?.position ?? -1) > (actual.lastWrite(difference)?.position ?? -1);
  const written = actual.lastWrite(difference)?.by;
  const hadInputs = written?.reads.some(({ id, implied }) => id !== key.id && !implied) ?? false;
  if (!ranWork && (wasEdited || !hadInputs || kind !== 'history-dependent')) return undefined;

  const generation = (parent.metadata.generation ?? 0) + 1;
  const spec = { ...parent['spec'], relistProbe: true };
  const object = { ...parent, metadata: { ...parent.metadata, generation }, spec };
  const probe = await Probe.run(actual.repaired, actual.seen.end, { key, edits: [{ ref: key.ref, object }] });
  const reads = probe.resynced.seen.reconciles[0]?.reads ?? [];
  const isOver = probe.differences.length === 0 && reads.every(({ id }) => id === key.id);
  if (!isOver) return undefined;
  // One that works from its memory reads nothing either, until it is restarted.
  const restart = await Probe.run(actual.repaired, actual.seen.end);
  if (new FieldSet(restart.differences).overlaps(difference)) return undefined;
  return perhaps(`the ${key.ref.kind} has run once, and takes no more notice of anything`);
};
