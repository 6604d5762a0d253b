// The one place for what to do about a divergence: the terminal, the pages and Markdown all print it. Backticks mark
// code. The pages import this file, so it must load nothing that needs Node.
import type { Divergence, DivergenceKind } from '../replay/report.js';
import type { Expectation } from '../sdk/types.js';

const FOR_CAUSE = new Map([
  ['no-watch', 'Watch the kind that changed, and map each event to the keys that read the object.'],
  [
    'filtered',
    'Let the filter pass changes to every field that reconcile reads. Labels, annotations, finalizers and status do not move `generation`.',
  ],
  [
    'early-return',
    "Let the handler's loop see every item: go on (`continue`) after a mismatch, and after a match too.",
  ],
  ['not-mapped', 'Make the handler return every key whose reconcile reads the object, even if the read found nothing.'],
  [
    'no-requeue',
    'Return `RequeueAfter` on every path that leaves work for later, also after doing some, and never with a delay of zero or less.',
  ],
  ['unfinished', 'Look for work that is done only at startup or on creation, and for a reconcile that returns early.'],
  [
    'swallowed-error',
    'Return the error from reconcile, so that it is retried. A handler is never retried: let it read from the cache.',
  ],
  [
    'repeated',
    'Record that the work is done before the Job or Pod that did it is deleted, and read that record live before starting another.',
  ],
  ['rolled', 'Build a pod template from the inputs alone: sort what comes from a map, and keep start times out of it.'],
  [
    'every-run',
    'Keep what the object holds already: draw a value, stamp a time or add an item only when it is missing or due.',
  ],
  [
    'recreated',
    'Compare only the fields that you set, or a hash of them. The server adds defaults, so the whole never matches.',
  ],
  [
    'transient',
    'Return the error of a failed read, and after a restart write nothing until every input has been read.',
  ],
  [
    'premature',
    'Before the next step, read live that the last one is done. Keep what is under way in the cluster, and return every error.',
  ],
  ['stale-status', "Trust a child's status only once its observedGeneration has reached its generation."],
  [
    'not-restarted',
    'Put a hash of what the Pods read into an annotation of the pod template, so that a change rolls them.',
  ],
  ['generation', 'Set observedGeneration on every path that ends well, also when nothing else in the status changes.'],
  [
    'redrawn',
    'Read the Secret live and keep what it holds. Create it, so that a second try is refused, and treat only NotFound as absent.',
  ],
  ['foreign', 'Before deleting an object by its name, check that its owner reference has the UID of this parent.'],
  ['shared', 'Give each parent its own object and its own selector, or make every user an owner of the shared one.'],
  [
    'released',
    'Let each key leave a mark of its own on the shared object, and take the field away only with the last mark.',
  ],
  [
    'control-plane',
    'Leave the field out of what you write, or keep the value that you find, while Kubernetes manages it.',
  ],
  ['namesake', "List within the parent's namespace, and put that namespace into the name of what is made outside it."],
  ['overwritten', 'Set your own labels and annotations one by one, or use server-side apply, and leave the others.'],
  ['lifted', 'Note on the object whether the field was set already, and remove it only if you set it yourself.'],
  ['revived-child', 'Make no children for a parent that has a deletion timestamp.'],
  [
    'surplus',
    'Count children live, or wait until the cache shows those just made. Of too many, delete the newest first.',
  ],
]);

const FOR_KIND: Record<DivergenceKind, string> = {
  'missed-reconcile': 'Queue the key whenever something that its reconcile reads changes.',
  'order-dependent': 'A cached List has no fixed order. Sort the items before you pick from them or write them out.',
  'fault-dependent':
    'A reconcile can stop between any two calls, and can read an old cache. Decide each step from what the cluster holds now, and look up children with generated names live.',
  'history-dependent':
    'Work out the whole desired state from the current inputs, and update or delete whatever is left from earlier ones.',
  'rejected-write':
    'Check how the refused field is built, also when the object already exists. If the field is immutable, replace the object.',
  'lost-status':
    "An update replaces the object in memory with the server's answer, status included. Set the status after it, or update a copy.",
  'hot-loop':
    'Write only when something differs, keep clocks and List order out of what is written, and give each field one writer.',
  'stuck-deletion':
    'Remove the finalizer on every path, also when the object is no longer yours or what it would clean up is gone.',
  failing:
    'If the error means that an input is yet to come, watch for that input and return without an error. If the log lacks the input, a snapshot can supply it.',
  invariant:
    'Change what reconcile writes so that the rule holds, or narrow the rule if this state is intended. Unless the rule has `always`, no retry was pending, so waiting will not help.',
  'recorded-drift':
    'Check that this version is the one that ran. If so, restart the controller to repair the cluster, and replay the log to find the missed event.',
  destructive:
    'Before deleting, read the reason for it live, and check that the object belongs to this very parent, by UID. Delete with a UID precondition.',
  'lost-update':
    'Send the resourceVersion that was read, so that the server refuses a stale write, or patch only the fields that are yours.',
  'unreverted-drift':
    'Compare the child as it is with what it should be on every run. A remembered hash or generation does not show that it was edited or replaced.',
  collision:
    'Map every input of a shared object to one key that builds it whole, or let each key write only its own part of it.',
  crash: 'Look for an absent object or optional field that is read without a check, or a loop that has no way out.',
};

/** For what a check finds, by cause or else by kind. Its reader runs the cluster, and may not own the code. */
const IN_LOG = new Map([
  [
    'rejected-write',
    'Read the refusal. Grant the permission, raise the quota or mend the object that it names, or stop the client that keeps trying.',
  ],
  [
    'self-triggering',
    'The writer reacts to its own writes. It should write only when something differs, and keep clocks out of what it writes.',
  ],
  ['fighting', 'Give the field one owner: take it out of the manifest, or tell one of the writers to ignore it.'],
  [
    'finalizer',
    'Find the controller that owns the finalizer, and see that it runs and can finish. Removing the finalizer by hand skips its cleanup.',
  ],
  ['grace-period', "Check the Pod's node. If it is gone for good, delete the Node, and its Pods go with it."],
]);
const FOR_RULE_IN_LOG =
  'Mend the object, or narrow the rule if this state is intended. If it only takes longer to pass, allow it a longer grace period.';

/** The usual fix. */
export function adviceFor({ kind, cause, inLog }: Pick<Divergence, 'kind' | 'cause' | 'inLog'>): string {
  if (inLog) return kind === 'invariant' ? FOR_RULE_IN_LOG : (IN_LOG.get(cause) ?? IN_LOG.get(kind) ?? FOR_KIND[kind]);
  // The cause of these two is the user's own text: a rule's name, or a field's.
  const forCause = kind === 'invariant' || kind === 'rejected-write' ? undefined : FOR_CAUSE.get(cause);
  return forCause ?? FOR_KIND[kind];
}

/** An entry that can be pasted into a module and into a YAML file alike. */
export function expectText(entry: Expectation): string {
  const text = (value: unknown): string =>
    typeof value === 'object' && value !== null
      ? `{ ${Object.entries(value)
          .flatMap(([name, field]) => (field === undefined ? [] : `${name}: ${text(field)}`))
          .join(', ')} }`
      : JSON.stringify(value);
  return text(entry);
}
