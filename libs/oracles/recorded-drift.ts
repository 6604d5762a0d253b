import type { Cluster } from '#cluster';
import { isSecretPlaceholder } from '#events';
import { formatRef, refId } from '#kube';
import { enumerate, groupBy, uniqueBy } from '#trial';
import type { Finding } from './finding.js';
import type { Oracle } from './oracle.js';
import { Probe, regardlessOfClockAndOrder } from './probe.js';
import { isReordering, type Difference } from './state/compare-states.js';
import { FieldSet } from './state/noise.js';

const YEAR_MS = 365 * 86_400_000;

/** For a trial that starts on the state as recorded. What the reconciler changes there, production itself has wrong. */
export const recordedDrift: Oracle = {
  kind: 'recorded-drift',
  async check(trial) {
    const { beginning, initial, schedule } = trial.seen;
    const probe = await Probe.run(trial, beginning, { seed: 0 });
    const lasting = (await probe.lasting()).filter((field) => !isReordering(field));
    const knowable = lasting.filter((difference) => !isHashedSecret(difference, initial));
    if (knowable.length < lasting.length)
      trial.notes.doubt('secrets', 'Secret values are hashed, so their drift cannot be seen. Use --keep-secrets.');
    if (knowable.length === 0) return [];

    // The log does not fix resourceVersions, and a snapshot does not say when it was taken.
    const otherwise = await trial.again({ variant: 1 });
    const atMs = beginning.atMs + (schedule.initial.some(({ time }) => time) ? 0 : YEAR_MS);
    const again = await Probe.run(otherwise, otherwise.seen.beginning, { seed: 0, atMs });
    const madeAgain = new FieldSet(again.differences);
    const unsure = new Set(probe.notIn(again, knowable));
    // A field that is missing is wrong, whatever value it would get.
    const certain = knowable.filter(
      (field) => madeAgain.overlaps(field) && (field.after === undefined || !unsure.has(field)),
    );
    const drifted = await regardlessOfClockAndOrder(trial, beginning, undefined, certain);
    const objects = uniqueBy(
      probe.changes(drifted).map(({ object }) => object),
      refId,
    );
    return groupBy(drifted, (field) => probe.writerOf(field)).map((fields): Finding => ({
      kind: 'recorded-drift',
      cause: 'stale-in-production',
      severity: 'error',
      subject: probe.writerOf(fields[0]!)?.ref,
      changes: probe.changes(fields),
      fromMs: beginning.atMs,
      summarize: (subjects) =>
        `The recorded cluster is stale: reconciling ${subjects} would change ${enumerate(objects.map(formatRef))}.`,
    }));
  },
};

/** A hashed value cannot be compared with what a reconciler computes. */
export function isHashedSecret({ ref, path }: Difference, recorded: Cluster): boolean {
  if (ref.kind !== 'Secret' || !path.startsWith('data')) return false;
  return Object.values<string>(recorded.get(ref, ref)?.['data'] ?? {}).some(isSecretPlaceholder);
}
