// The pages import this too, so it must load nothing that needs Node.
import type { Divergence, DivergenceKind, Occurrence } from '#replay';
import type { Perturbation } from '#runtime';

export interface Wording {
  title: string;
  /** What the reconciler did, in the step where things went wrong. */
  fault: string;
  /** What `cause` names, where it says more than the kind does. */
  causeLabel?: string;
  /** The heading of the fields, and the names of their values. A complaint has no expected value to show. */
  evidence: [heading: string, expected: string | undefined, actual: string];
  /** Neither of the two values is the right one. */
  neutral?: boolean;
  advice: string;
}

const KINDS: Record<DivergenceKind, Wording> = {
  'missed-reconcile': {
    title: 'A change never reached the reconciler',
    fault: 'The key was not queued, although something that it read had changed.',
    evidence: ['Left stale', 'Should be', 'Still is'],
    advice: 'Queue the key whenever something that its reconcile reads changes.',
  },
  'order-dependent': {
    title: 'The result depends on the order of a List',
    fault: 'Given the same objects in another order, it ended in a different state.',
    evidence: ['What differs', 'Sorted', 'Reordered'],
    neutral: true,
    advice: 'A cached List has no fixed order. Sort the items before you pick from them or write them out.',
  },
  'fault-dependent': {
    title: 'The reconciler never recovers from a fault',
    fault: 'After the faults had stopped, it came to rest in a different state than it does without them.',
    evidence: ['What differs', 'No faults', 'After faults'],
    advice:
      'A reconcile can stop between any two calls and can read an old cache. Decide each step from what is in the cluster now.',
  },
  'history-dependent': {
    title: 'The result depends on history',
    fault: 'Given only the final inputs, it builds something other than what it left after this history.',
    evidence: ['What differs', 'From scratch', 'After this log'],
    advice:
      'Look for a value that is carried over from an existing object, or a child that is never removed or rebuilt.',
  },
  'rejected-write': {
    title: 'The API server refuses a write',
    fault: 'It sent an object that the server refuses as invalid or forbidden, which no retry can cure.',
    causeLabel: 'Refused',
    evidence: ['What the server said', undefined, 'Refusal'],
    advice: 'Check how the refused field is built when the object already exists.',
  },
  'lost-status': {
    title: 'A status change is lost',
    fault: 'An update overwrote status changes that were held in memory, and the reconcile never wrote them.',
    evidence: ['What was lost', 'In memory', 'Stored'],
    advice: 'An update replaces your object with the server’s answer. Set the status after it, or update a copy.',
  },
  'hot-loop': {
    title: 'The reconciler never comes to rest',
    fault: 'Its writes keep triggering more writes, with no new input.',
    causeLabel: 'Loop',
    evidence: ['What keeps changing', 'One write', 'The next'],
    neutral: true,
    advice: 'Write only when something differs, and look for a timestamp, an unsorted list or a second writer.',
  },
  'stuck-deletion': {
    title: 'A deletion never finishes',
    fault: 'Its finalizer still holds the deleted object at the end.',
    evidence: ['What is left', 'Should be', 'Still is'],
    advice: 'Remove the finalizer on every path, also when the object is no longer yours or its children are gone.',
  },
  failing: {
    title: 'A reconcile keeps failing',
    fault: 'It still returns an error at the end, after the faults have stopped.',
    evidence: ['What differs', 'Expected', 'Actual'],
    advice: 'If it waits for an object, check whether the log holds that object: a snapshot can supply it.',
  },
  invariant: {
    title: 'An invariant is broken',
    fault: 'It came to rest in a state where the rule is false.',
    causeLabel: 'Rule',
    evidence: ['What breaks the rule', undefined, 'Complaint'],
    advice:
      'Fix the reconciler, or narrow the rule if this state is intended. No retry was pending, so waiting will not help.',
  },
  'recorded-drift': {
    title: 'The recorded cluster is out of date',
    fault: 'One reconcile of the state as recorded would change it.',
    evidence: ['What has drifted', 'Should be', 'Recorded'],
    advice: 'Check that this version is the one that ran. If so, a restart of the controller will make these changes.',
  },
  crash: {
    title: 'The reconciler crashes',
    fault: 'It threw a programming error, never returned, or ran out of memory.',
    causeLabel: 'Crash',
    evidence: ['What differs', 'Expected', 'Actual'],
    advice: 'Look for an optional field that is read without a check, or a loop that has no way out.',
  },
};

const MISSES = new Map<string, Partial<Wording>>([
  [
    'no-watch',
    {
      title: 'Nothing watches a kind that the reconciler reads',
      fault: 'No watch covers this kind, so the event went nowhere.',
      advice: 'Watch this kind, and map each event to the keys that read the object.',
    },
  ],
  [
    'filtered',
    {
      title: 'A filter drops an event that matters',
      fault: 'The watch’s filter dropped the event.',
      advice: 'Let the filter pass changes to every field that the reconcile reads.',
    },
  ],
  [
    'early-return',
    {
      title: 'A watch handler gives up partway through a List',
      fault: 'The handler left out keys that it returns once the blocker is taken out of the List.',
      advice:
        'Look for a return or break in the handler’s loop. It should skip an item that is not its own, and carry on.',
    },
  ],
  [
    'not-mapped',
    {
      title: 'A watch handler leaves out a key',
      fault: 'The handler ran and left the key out, whatever else is in the cluster.',
      advice: 'Map this object to every key whose reconcile reads it, even if the read found nothing.',
    },
  ],
  [
    'unfinished',
    {
      title: 'The reconciler reacts, but leaves work undone',
      fault: 'It wrote something after the event, but a fresh start on the same state does more.',
      advice: 'Look for work that is done only at startup or on creation, and for a reconcile that returns early.',
    },
  ],
  [
    'swallowed-error',
    {
      title: 'A failed call is swallowed',
      fault: 'A call failed, and the code carried on as if it had not, so nothing was retried.',
      advice: 'Return the error from the reconcile. A handler is never retried, so let it read from the cache.',
    },
  ],
]);

export const DIVERGENCE_KINDS = Object.keys(KINDS) as DivergenceKind[];

/** A program's watches cannot be seen, so less is claimed about them. */
const UNSEEN_FAULTS = new Map([
  ['filtered', 'The kind is watched, but nothing came of the event.'],
  ['not-mapped', 'The kind is watched, but the event is filtered out or not mapped to the key.'],
  ['early-return', 'It acts on the event once the blocker is taken out of the cluster.'],
]);

export function wordingOf({ kind, cause, delivery }: Pick<Divergence, 'kind' | 'cause' | 'delivery'>): Wording {
  if (kind === 'invariant') return { ...KINDS.invariant, title: `The invariant ${cause} is broken` };
  if (kind !== 'missed-reconcile') return KINDS[kind];
  const wording = { ...KINDS[kind], ...MISSES.get(cause) };
  return delivery ? wording : { ...wording, fault: UNSEEN_FAULTS.get(cause) ?? wording.fault };
}

/** Events without times are replayed on a made-up clock, whose dates would mislead. */
export const isTimed = ({ trigger }: Occurrence): boolean => trigger?.time !== undefined;

export const PERTURBATION_TEXTS: Record<Perturbation, string> = {
  'list-order': 'Cached Lists come in another order',
  timing: 'Events land before or during a reconcile',
  'stale-cache': 'The cache lags behind the server',
  restart: 'The reconciler restarts between two calls',
  'api-error': 'A call to the API server fails',
};
