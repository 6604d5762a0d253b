// The pages import this too, so it must load nothing that needs Node.
import type { Divergence, DivergenceKind, Occurrence } from '../replay/report.js';
import type { Perturbation } from '../trial/choice.js';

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
}

const KINDS: Record<DivergenceKind, Wording> = {
  'missed-reconcile': {
    title: 'A change never reached the reconciler',
    fault: 'The key was not queued, although something that it read had changed.',
    evidence: ['Left stale', 'Should be', 'Still is'],
  },
  'order-dependent': {
    title: 'The result depends on the order of a List',
    fault: 'Given the same objects in another order, it ended in a different state.',
    evidence: ['What differs', 'Sorted', 'Reordered'],
    neutral: true,
  },
  'fault-dependent': {
    title: 'The reconciler never recovers from a fault',
    fault: 'After the faults had stopped, it ended in a different state than it does without them.',
    evidence: ['What differs', 'No faults', 'After faults'],
  },
  'history-dependent': {
    title: 'The result depends on history',
    fault: 'Given only the final inputs, it builds something other than what it left after this history.',
    evidence: ['What differs', 'From scratch', 'After this log'],
  },
  'rejected-write': {
    title: 'The API server refuses a write',
    fault: 'It sent an object that the server refuses as invalid or forbidden, which no retry can cure.',
    causeLabel: 'Refused',
    evidence: ['What the server said', undefined, 'Refusal'],
  },
  'lost-status': {
    title: 'A status change is lost',
    fault: 'An update overwrote status changes that were held in memory, and the reconcile never wrote them.',
    evidence: ['What was lost', 'In memory', 'Stored'],
  },
  'hot-loop': {
    title: 'The reconciler is never idle',
    fault: 'Its writes keep triggering more writes, with no new input.',
    causeLabel: 'Loop',
    evidence: ['What keeps changing', 'One write', 'The next'],
    neutral: true,
  },
  'stuck-deletion': {
    title: 'A deletion never finishes',
    fault: 'Its finalizer still holds the deleted object at the end.',
    evidence: ['What is left', 'Should be', 'Still is'],
  },
  failing: {
    title: 'A reconcile keeps failing',
    fault: 'It still returns an error at the end, after the faults have stopped.',
    evidence: ['What differs', 'Expected', 'Actual'],
  },
  invariant: {
    title: 'An invariant is broken',
    fault: 'It left the cluster in a state where the rule is false.',
    causeLabel: 'Rule',
    evidence: ['What breaks the rule', undefined, 'Complaint'],
  },
  'recorded-drift': {
    title: 'The recorded cluster is out of date',
    fault: 'One reconcile of the state as recorded would change it.',
    evidence: ['What has drifted', 'Should be', 'Recorded'],
  },
  destructive: {
    title: 'A fault makes it delete what is still wanted',
    fault: 'It deleted an object that it keeps when nothing goes wrong.',
    evidence: ['What is lost', 'No faults', 'After faults'],
  },
  'lost-update': {
    title: 'Somebody else’s change is undone',
    fault: 'It wrote back a value that it had read before the change.',
    evidence: ['What is lost', 'As changed', 'Written back'],
  },
  'unreverted-drift': {
    title: 'An edit of a child is never set back',
    fault: 'It sets this field from the spec, and left it as somebody else had edited it.',
    evidence: ['What has drifted', 'Should be', 'Still is'],
  },
  collision: {
    title: 'Two keys want different things of one object',
    fault: 'Waking either key undoes what the other wrote.',
    evidence: ['What they disagree on', 'One key', 'The other'],
    neutral: true,
  },
  crash: {
    title: 'The reconciler crashes',
    fault: 'It threw a programming error, never returned, or ran out of memory.',
    causeLabel: 'Crash',
    evidence: ['What differs', 'Expected', 'Actual'],
  },
};

const MISSES = new Map<string, Partial<Wording>>([
  [
    'no-watch',
    {
      title: 'Nothing watches a kind that the reconciler reads',
      fault: 'No watch covers this kind, so the event went nowhere.',
    },
  ],
  [
    'filtered',
    {
      title: 'A filter drops an event that matters',
      fault: 'The watch’s filter dropped the event.',
    },
  ],
  [
    'early-return',
    {
      title: 'A watch handler gives up partway through a List',
      fault: 'The handler left out keys that it returns once the blocker is taken out of the List.',
    },
  ],
  [
    'not-mapped',
    {
      title: 'A watch handler leaves out a key',
      fault: 'The handler ran and left the key out, whatever else is in the cluster.',
    },
  ],
  [
    'no-requeue',
    {
      title: 'Work falls due, and no timer is set',
      fault: 'It looked at the clock, left work for later, and did not ask to be run again.',
    },
  ],
  [
    'unfinished',
    {
      title: 'The reconciler reacts, but leaves work undone',
      fault: 'It wrote something after the event, but a fresh start on the same state does more.',
    },
  ],
  [
    'swallowed-error',
    {
      title: 'A failed call is swallowed',
      fault: 'A call failed, and the code carried on as if it had not, so nothing was retried.',
    },
  ],
]);

/** The causes of other kinds for which the kind's own words would be untrue, by `kind/cause`. */
const OTHER_CAUSES: Partial<Record<string, Partial<Wording>>> = {
  'destructive/rolled': {
    title: 'A restart replaces the Pods',
    fault: 'It writes another pod template after a restart, although no input has changed.',
    evidence: ['What changes', 'Before', 'After a restart'],
    neutral: true,
  },
  'destructive/redrawn': {
    title: 'A fault replaces a password or a key',
    fault: 'It drew a new value for a Secret that keeps its first when nothing goes wrong.',
    evidence: ['What is replaced', 'Before', 'After faults'],
  },
  'destructive/foreign': {
    title: 'It deletes somebody else’s object',
    fault: 'It took the object for its child, by the name alone.',
    evidence: ['What is lost', 'Should be', 'Is'],
  },
  'destructive/shared': {
    title: 'One key takes away what another uses',
    fault: 'The object went with one key, and another had to make a new one.',
    evidence: ['What is lost', 'Should be', 'Is'],
  },
  'fault-dependent/transient': {
    title: 'A fault brings a wrong value for a while',
    fault: 'After the fault, it changed a field that it otherwise leaves alone, and later set it back.',
    evidence: ['What differs', 'No faults', 'Meanwhile'],
  },
  'fault-dependent/premature': {
    title: 'A fault makes it skip a wait',
    fault: 'It took a step that it otherwise takes only once something else has changed.',
    evidence: ['What comes too soon', 'No faults', 'After faults'],
  },
  'fault-dependent/stale-status': {
    title: 'A wait for a rollout ends before the rollout begins',
    fault: 'It went by a status that Kubernetes had written before the update.',
    evidence: ['What comes too soon', 'Should be', 'Is'],
  },
  'history-dependent/generation': {
    title: 'The status never catches up with an edit',
    fault: 'It carried out the edit, and left observedGeneration behind.',
    evidence: ['What is behind', 'Should be', 'Still is'],
  },
  'destructive/released': {
    title: 'One key releases what another still needs',
    fault: 'It took the field away, and another key had to put it back.',
    evidence: ['What is taken away', 'Needed', 'Meanwhile'],
  },
  'history-dependent/not-restarted': {
    title: 'The Pods keep an old value',
    fault: 'A value that the Pods read only as they start has changed, and it left them running.',
    evidence: ['What changed', 'Now', 'In the Pods'],
  },
  'fault-dependent/not-restarted': {
    title: 'A restart of the Pods is forgotten',
    fault: 'After the fault, it no longer knew that it had yet to restart them.',
    evidence: ['What keeps running', 'Should be', 'Is'],
  },
  'collision/control-plane': {
    title: 'The reconciler and Kubernetes want different things of one field',
    fault: 'Its next reconcile, whatever wakes it, puts back what Kubernetes has changed.',
    evidence: ['What they disagree on', 'The reconciler', 'Kubernetes'],
  },
  'collision/namesake': {
    title: 'Two objects of one name are confused',
    fault: 'It took what it had made for one of them as made for the other.',
    evidence: ['What one goes without', 'By itself', 'With the other'],
    neutral: false,
  },
  'lost-update/overwritten': {
    fault: 'It replaced all labels or annotations, and not only its own.',
    evidence: ['What is lost', 'As set', 'Afterwards'],
  },
  'lost-update/lifted': {
    fault: 'It found the field set already, and removed it afterwards as if it were its own.',
    evidence: ['What is lost', 'As set', 'Afterwards'],
  },
  'hot-loop/every-run': {
    title: 'Every reconcile changes something',
    fault: 'Woken with no new input, it writes something new each time.',
  },
  'hot-loop/recreated': {
    fault: 'On each poll, it deletes a child and makes it again as it was.',
    evidence: ['What keeps going', 'One write', 'The next'],
  },
  'fault-dependent/repeated': {
    title: 'Finished work is done again',
    fault: 'After the fault, it ran a Job or a Pod again that had already succeeded.',
  },
  'hot-loop/repeated': { fault: 'It makes a Job again each time that the finished one is cleared away.' },
  'stuck-deletion/revived-child': { fault: 'It makes a child again while the parent waits for its children to go.' },
};

export const DIVERGENCE_KINDS = Object.keys(KINDS) as DivergenceKind[];

/** A program's watches cannot be seen, so less is claimed about them. */
const UNSEEN_FAULTS = new Map([
  ['filtered', 'The kind is watched, but nothing came of the event.'],
  ['not-mapped', 'The kind is watched, but the event is filtered out or not mapped to the key.'],
  ['early-return', 'It acts on the event once the blocker is taken out of the cluster.'],
]);

/** What a check finds, which no reconciler is there to be blamed for. */
const IN_LOG: Partial<Record<DivergenceKind, Partial<Wording>>> = {
  'rejected-write': {
    title: 'The API server keeps refusing a write',
    fault: 'One client was refused again and again, for one reason.',
    causeLabel: 'Status',
  },
  'hot-loop': { title: 'An object is rewritten without pause', fault: 'The writes lead nowhere new.' },
  'stuck-deletion': { fault: 'The object is still there, long after it was to be gone.' },
  invariant: { fault: 'The cluster stayed in a state where the rule is false.' },
};

export function wordingOf(divergence: Pick<Divergence, 'kind' | 'cause' | 'delivery' | 'inLog'>): Wording {
  const { kind, cause, delivery, inLog } = divergence;
  const general = { ...KINDS[kind], ...(inLog && IN_LOG[kind]) };
  if (kind === 'invariant') return { ...general, title: `The invariant ${cause} is broken` };
  if (kind !== 'missed-reconcile') return { ...general, ...OTHER_CAUSES[`${kind}/${cause}`] };
  const wording = { ...KINDS[kind], ...MISSES.get(cause) };
  return delivery ? wording : { ...wording, fault: UNSEEN_FAULTS.get(cause) ?? wording.fault };
}

/** Events without times are replayed on a made-up clock, whose dates would mislead. */
export const isTimed = ({ trigger }: Occurrence): boolean => trigger?.time !== undefined;

export const PERTURBATION_TEXTS: Record<Perturbation, string> = {
  'list-order': 'Cached Lists come in another order',
  timing: 'Events come before or during a reconcile',
  'stale-cache': 'The cache lags behind the server',
  restart: 'The reconciler restarts between two calls',
  'api-error': 'A call to the API server fails, or an update meets a conflict',
  relist: 'A watch breaks, and the cache lists again',
  'cache-rewind': 'After a restart, the cache starts from an earlier moment',
};
