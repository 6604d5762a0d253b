import { InputError } from '#limits';
import type { ChildDied } from '#processes';
import type { Failure, HostSettings } from './host-protocol.js';
import type { Journal } from './journal.js';

/** A call that took less than this share of the limit was only the last straw. The collector moves less at a time. */
const GREEDY_SHARE = 1 / 16;

/** Completes "It … ", if the process died for want of memory. */
export function exhaustionOf(died: ChildDied, { exhausted }: Journal, settings: HostSettings): string | undefined {
  if (exhausted === 'resident')
    return `ran out of its ${settings.residentMb} MB of memory (RELIST_MAX_REPLAY_MEMORY_MB, or else twice RELIST_MAX_WORKER_MEMORY_MB)`;
  if (exhausted === 'heap') return `ran out of its ${settings.heapMb} MB of memory (RELIST_MAX_WORKER_MEMORY_MB)`;
  return died.isOutOfMemory ? 'asked for more memory than Node can give' : undefined;
}

/** Why a process died whose calls were journaled. Throws if the replay as a whole is too large. */
export function postMortem(died: ChildDied, journal: Journal, settings: HostSettings): Failure {
  const { current, greediest } = journal;
  const exhaustion = exhaustionOf(died, journal, settings);
  if (!exhaustion) {
    const suspect = current && { ...current.address, cause: 'exit', what: `ended its process, which ${died.message}` };
    return { death: died.message, suspect };
  }
  const isGreedy = greediest && greediest.addedMb >= GREEDY_SHARE * settings.residentMb;
  // V8 aborts at the very allocation, and leaves no time to measure.
  const culprit = journal.exhausted ? isGreedy && greediest : current;
  if (culprit) return { fatal: { ...culprit.address, cause: 'out-of-memory', what: exhaustion } };
  throw new InputError(
    `The replay ${exhaustion}, and no single call of the reconciler took much of it. Raise the limit, narrow the ` +
      'replay with --from, --to or --namespace, or look for memory that the module keeps from call to call.',
  );
}
