// A reconciler's reads cannot always be seen. But what a fresh start changes, the running one had missed.
import { bisect, groupBy, isControlPlane, type Checkpoint, type QueueKey } from '#trial';
import type { Finding } from '../finding.js';
import type { Trial } from '../oracle.js';
import { Probe } from '../probe.js';
import { isReordering, type Difference } from '../state/compare-states.js';
import { FieldSet } from '../state/noise.js';
import { FOLLOW_UP_MS, Misses, type Staleness } from './misses.js';
import { explainFromOutside } from './outside-cause.js';

const MOST_RESTARTS = 24;
/** After this many errors, the next retry is further off than a patient wait. */
const BACKED_OFF_ERRORS = 6;

export async function missesByRestarts(trial: Trial): Promise<Misses> {
  const misses = new Misses();
  const idle = idleCheckpoints(trial);
  const probed = toProbe(trial, idle);
  await trial.sideBySide(probed, (index) => trial.resync(idle[index]!));
  let cleanAt = -1;
  let open = new FieldSet();
  for (const index of probed) {
    const at = idle[index]!;
    const { probe, stale } = await staleAt(trial, at);
    const fields = new FieldSet(stale);
    for (const [key, findings] of misses.stale)
      if (!findings.some((finding) => finding.fields?.some((field) => fields.overlaps(field))))
        misses.recover(key, at.atMs, at.event);

    let fresh = stale.filter((field) => !open.overlaps(field));
    for (const [key, finding] of knownAmong(trial, probe, fresh)) {
      misses.open(key, { ...finding, untilMs: undefined, shownBy: at.event });
      fresh = fresh.filter((field) => !new FieldSet(finding.fields).overlaps(field));
    }
    while (fresh[0]) {
      const [first] = fresh;
      const candidates = idle.slice(cleanAt + 1, index + 1);
      const isStale = async (nth: number): Promise<boolean> =>
        new FieldSet((await staleAt(trial, candidates[nth]!)).stale).overlaps(first);
      const since = cleanAt + 1 + (await bisect(candidates.length - 1, isStale));
      const together = await wentStale(trial, idle[since - 1], idle[since]!, fresh);
      const fields = new FieldSet([first, ...together.flatMap(({ differences }) => differences)]);
      fresh = fresh.filter((field) => !fields.overlaps(field));
      for (const [key, finding] of await explainFromOutside(trial, idle[since - 1], together))
        misses.open(key, finding);
    }
    cleanAt = index;
    open = fields;
  }
  return misses;
}

/** The first, and then those before which something changed that the reconciler uses. The last is the end. */
function idleCheckpoints({ seen }: Trial): Checkpoint[] {
  const { checkpoints, writes, requestedKinds, ending, end } = seen;
  const byEvent = groupBy(checkpoints, ({ event }) => event)
    .map((group) => group.at(-1)!)
    .filter(({ isBusy }) => !isBusy);
  const idle = ending === 'idle' ? byEvent : byEvent.slice(0, -1);
  const changed = idle.filter(
    ({ position }, index) =>
      index === 0 || writes.slice(idle[index - 1]!.position, position).some(({ kind }) => requestedKinds.has(kind)),
  );
  const last = changed.at(-1);
  return last && ending === 'idle' ? changed.with(-1, { ...end, atMs: last.atMs, event: last.event }) : changed;
}

/** A thorough look probes along the way too, and so sees misses that later events happen to mend. */
function toProbe(trial: Trial, idle: Checkpoint[]): number[] {
  const isFollowedUp = (index: number): boolean => {
    const next = idle[index + 1];
    return next !== undefined && isControlPlane(next.event?.actor) && next.atMs - idle[index]!.atMs <= FOLLOW_UP_MS;
  };
  const all = [...idle.keys()].filter((index) => (index > 0 || idle.length === 1) && !isFollowedUp(index));
  if (!trial.isThorough) return all.slice(-1);
  if (all.length <= MOST_RESTARTS) return all;
  trial.notes.notChecked.set(
    'short-lived misses',
    `It was restarted at ${MOST_RESTARTS} of ${all.length} checkpoints, so a miss that a later event soon mended may not show.`,
  );
  return Array.from(
    { length: MOST_RESTARTS },
    (_, nth) => all[Math.ceil(((nth + 1) * all.length) / MOST_RESTARTS) - 1]!,
  );
}

async function staleAt(trial: Trial, at: Checkpoint): Promise<{ probe: Probe; stale: Difference[] }> {
  const probe = await Probe.run(trial, at);
  return { probe, stale: (await probe.lasting()).filter((field) => !isReordering(field)) };
}

/** Misses that an earlier trial has traced already. */
function knownAmong({ memo, isThorough }: Trial, probe: Probe, stale: Difference[]): [QueueKey, Finding][] {
  const known = isThorough ? [] : (memo?.known ?? []).filter(({ kind }) => kind === 'missed-reconcile');
  return known.flatMap((finding): [QueueKey, Finding][] => {
    const field = stale.find((difference) => new FieldSet(finding.fields).overlaps(difference));
    const key = field && probe.writerOf(field);
    return key ? [[key, finding]] : [];
  });
}

/** By key, those of the fields that are stale at this checkpoint and were not at the one before. */
async function wentStale(
  trial: Trial,
  before: Checkpoint | undefined,
  at: Checkpoint,
  among: Difference[],
): Promise<Staleness[]> {
  const wanted = new FieldSet(among);
  const earlier = new FieldSet(before && (await staleAt(trial, before)).stale);
  const { probe, stale } = await staleAt(trial, at);
  const { timers = 0, errors = 0 } = at.metrics ?? {};
  const mayMend = timers > 0 || errors >= BACKED_OFF_ERRORS;
  const fields = stale.filter((field) => wanted.overlaps(field) && !earlier.overlaps(field));
  return groupBy(fields, (field) => probe.writerOf(field)).flatMap((differences) => {
    const key = probe.writerOf(differences[0]!);
    return key ? [{ key, at, probe, differences, mayMend }] : [];
  });
}
