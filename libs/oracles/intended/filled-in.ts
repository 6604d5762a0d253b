import { isWithin } from '#kube';
import { Probe } from '../probe.js';
import { FieldSet } from '../state/noise.js';
import { fieldsWritten } from '../writes.js';
import { perhaps, type Excuse } from './excuse.js';

/** A default that is written into the user's own spec is the user's from then on. Without it, today's default comes. */
export const filledIn: Excuse = async (difference, { kind, actual }) => {
  const { key, stableId, path, before, after } = difference;
  const parent = actual.objectOf(key);
  if (kind === 'order-dependent' || !parent || stableId !== key.id || !isWithin(path, 'spec')) return undefined;
  const [write, ...later] = actual.writesOf(difference).filter(({ by }) => by);
  if (before === undefined || after === undefined || later.length > 0 || !write?.before) return undefined;
  const wasAbsent = fieldsWritten(write, actual.seen).some(
    (field) => isWithin(path, field.path) && field.before === undefined,
  );
  if (!wasAbsent) return undefined;
  const edits = [{ ref: key.ref, object: { ...parent, spec: write.before['spec'] } }];
  const probe = await Probe.run(actual.repaired, actual.seen.end, { key, edits });
  return new FieldSet(probe.differences).overlaps(difference)
    ? perhaps(`it is a default, filled in once where the ${key.ref.kind} had none`)
    : undefined;
};
