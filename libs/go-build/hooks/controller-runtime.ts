import { NEVER, type Edit, type Hook } from './hook.js';

const ROOT = 'sigs.k8s.io/controller-runtime/pkg';
const CONTROLLER = `${ROOT}/internal/controller`;
const PRIORITY_QUEUE = `${ROOT}/controller/priorityqueue`;
const CERT_WATCHER = `${ROOT}/certwatcher`;

function inControllerContext(...functions: string[]): Edit {
  return {
    package: CONTROLLER,
    function: functions,
    code: 'defer relistsight.Controller($receiver, $receiver.Name)()',
  };
}

const reconciles: Edit[] = [
  inControllerContext('Controller.Watch'),
  inControllerContext('Controller.Start'),
  {
    package: CONTROLLER,
    function: ['Controller.processNextWorkItem'],
    code: 'relistsight.Holds($receiver.Queue, reconcile.Request{})',
  },
  {
    package: CONTROLLER,
    call: 'c.Do.Reconcile',
    code: `func() (relistResult reconcile.Result, relistErr error) {
      relistCall := relistsight.Reconcile($argumentLast);
      if relistCall.Skipped { return };
      defer relistCall.Returned(&relistResult.Requeue, &relistResult.RequeueAfter, &relistErr);
      return $call
    }()`,
  },
];

function predicates(sourcePackage: string): Edit[] {
  return ['p.Create', 'p.Update', 'p.Delete'].map((call) => ({
    package: sourcePackage,
    call,
    code: 'relistsight.Passes($call)',
  }));
}

function forType(mentions: string, field: string): Edit[] {
  return [
    {
      package: `${ROOT}/builder`,
      function: ['TypedBuilder.doWatch', 'Builder.doWatch'],
      mentions,
      code: `defer func() { relistsight.For($receiver.ctrl, $receiver.${field}) }()`,
    },
  ];
}

function inPriorityQueue(functionName: string, code: string): Edit {
  return { package: PRIORITY_QUEUE, function: [functionName], code };
}

export const controllerRuntimeHooks: Hook[] = [
  {
    name: 'reconciles',
    without: "a reconcile's error and recovered panic cannot be seen",
    // Warmup makes the queue and the handlers ahead of Start.
    variants: [[...reconciles, inControllerContext('Controller.Warmup')], reconciles],
  },
  {
    name: 'for-kind',
    without: "the kind of a controller's keys is inferred from what it reads",
    requires: ['reconciles'],
    variants: [forType('forInput', 'forInput.object'), forType('apiType', 'apiType')],
  },
  {
    name: 'predicates',
    without: 'an event that a predicate drops looks like one that was mapped to nothing',
    requires: ['handlers'],
    variants: [predicates(`${ROOT}/internal/source`), predicates(`${ROOT}/source/internal`)],
  },
  {
    name: 'list-options',
    without: 'a cached List counts as a read of the items that its selector leaves out, too',
    requires: ['reads'],
    variants: [
      [
        {
          package: `${ROOT}/cache/internal`,
          function: ['CacheReader.List'],
          after: 'listOpts.ApplyOptions(opts)',
          code: `defer relistsight.Ask(relistsight.Query{
            Namespace: listOpts.Namespace,
            Labels: listOpts.LabelSelector,
            Fields: listOpts.FieldSelector,
            Matches: func(set map[string]string) bool { return listOpts.LabelSelector.Matches(labels.Set(set)) },
          })()`,
        },
      ],
    ],
  },
  {
    name: 'priority-queue',
    without: "the keys in controller-runtime's priority queue cannot be seen or woken",
    variants: [
      [
        inPriorityQueue('New', 'defer func() { relistsight.Queue($result1, $parameter1, $result1.Add, true) }()'),
        inPriorityQueue(
          'priorityqueue.AddWithOpts',
          `relistKept := $parameter2[:0:0];
          for _, relistItem := range $parameter2 {
            if relistsight.Queued($receiver, relistItem, $parameter1.After, $parameter1.RateLimited) {
              relistKept = append(relistKept, relistItem)
            }
          };
          $parameter2 = relistKept`,
        ),
        inPriorityQueue(
          'priorityqueue.GetWithPriority',
          `defer func() {
            if !$result3 && !relistsight.Take($receiver, $result1) {
              $receiver.Done($result1);
              $result1, $result2, $result3 = $receiver.GetWithPriority()
            }
          }()`,
        ),
        inPriorityQueue('priorityqueue.Done', 'relistsight.Done($receiver, $parameter1)'),
      ],
    ],
  },
  {
    name: 'priority-queue-timers',
    without: 'idle time is slower to replay',
    variants: [
      [
        inPriorityQueue('priorityqueue.updateUnfinishedWorkLoop', 'return'),
        inPriorityQueue('priorityqueue.logState', 'return'),
      ],
    ],
  },
  {
    name: 'certificate-timer',
    without: 'idle time is slower to replay',
    variants: [
      [{ package: CERT_WATCHER, constant: 'defaultWatchInterval', code: NEVER }],
      // Versions that only watch the files have no timer.
      [{ package: CERT_WATCHER, function: ['CertWatcher.Start'], mentions: 'Watch', code: '' }],
    ],
  },
];
