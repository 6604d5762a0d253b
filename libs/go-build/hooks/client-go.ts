import { NEVER, type Edit, type Hook } from './hook.js';

const CACHE = 'k8s.io/client-go/tools/cache';
const WORKQUEUE = 'k8s.io/client-go/util/workqueue';
const LEADER_ELECTION = 'k8s.io/client-go/tools/leaderelection';

/** Passes what a method of the store returns through a function of the sight package. */
function onList(method: string, passedThrough: string): Edit {
  return {
    package: CACHE,
    function: [`cache.${method}`],
    code: `defer func() { $result1 = relistsight.${passedThrough} }()`,
  };
}

/** Code that describes the Lists of the rest of a function. The file must import apimachinery's `labels`. */
function describeLists(selector: string, namespace: string): string {
  return `defer relistsight.Ask(relistsight.Query{
    Namespace: ${namespace},
    Labels: ${selector},
    Matches: func(set map[string]string) bool { return ${selector}.Matches(labels.Set(set)) },
  })()`;
}

function unsharedInformer(mentions: string, objectType: string, handler: string): Edit[] {
  return [
    {
      package: CACHE,
      function: ['newInformer'],
      mentions,
      code: `relistsight.Informer(clientState, ${objectType});
        ${handler}, _ = relistsight.Handler(clientState, ${handler}).(ResourceEventHandler);
        defer func() { relistsight.RunsStore($result1, clientState) }()`,
    },
    {
      package: CACHE,
      function: ['controller.RunWithContext', 'controller.Run'],
      code: 'defer relistsight.RunInformer($receiver)()',
    },
  ];
}

function workQueue(type: string, constructor: string, name: string): Edit[] {
  const edit = (functionName: string, code: string): Edit => ({ package: WORKQUEUE, function: [functionName], code });
  return [
    edit(constructor, `defer func() { relistsight.Queue($result1, ${name}, $result1.Add, false) }()`),
    edit(`${type}.Add`, 'if !relistsight.Queued($receiver, $parameter1, 0, false) { return }'),
    edit(
      'delayingType.AddAfter',
      'if $parameter2 > 0 && !relistsight.Queued($receiver, $parameter1, $parameter2, false) { return }',
    ),
    edit('rateLimitingType.AddRateLimited', 'if !relistsight.Queued($receiver, $parameter1, 0, true) { return }'),
    edit(
      `${type}.Get`,
      `defer func() {
        if !$result2 && !relistsight.Take($receiver, $result1) {
          $receiver.Done($result1);
          $result1, $result2 = $receiver.Get()
        }
      }()`,
    ),
    edit(`${type}.Done`, 'relistsight.Done($receiver, $parameter1)'),
  ];
}

function onExec(method: string, url: string): Edit {
  const streams = '$parameterLast.Stdin, $parameterLast.Stdout, $parameterLast.Stderr';
  return {
    package: 'k8s.io/client-go/tools/remotecommand',
    function: [`${method}WithContext`, method],
    code: `return relistpod.Exec(${url}, ${streams}, new(errorDecoderV4).decode)`,
  };
}

const overSpdy = (executor: string): Edit => onExec(`${executor}.Stream`, '$receiver.url.String()');

const REGISTER_INFORMER = 'relistsight.Informer($receiver.indexer, $receiver.objectType)';

export const clientGoHooks: Hook[] = [
  {
    name: 'informers',
    without: 'cached reads and event handlers cannot be seen',
    variants: [
      [
        {
          package: CACHE,
          function: ['sharedIndexInformer.RunWithContext', 'sharedIndexInformer.Run'],
          code: `${REGISTER_INFORMER}; defer relistsight.RunInformer($receiver.indexer)()`,
        },
      ],
    ],
  },
  {
    name: 'unshared-informers',
    without: 'the reads and handlers of an informer from cache.NewInformer cannot be seen',
    variants: [
      unsharedInformer('options', 'options.ObjectType', 'options.Handler'),
      unsharedInformer('objType', 'objType', 'h'),
    ],
  },
  {
    name: 'reads',
    without: 'cached reads cannot be seen, and cached Lists cannot be ordered',
    requires: ['informers'],
    variants: [
      [
        {
          package: CACHE,
          function: ['cache.GetByKey'],
          code: 'defer func() { relistsight.Got($receiver, $parameter1, $result1) }()',
        },
        onList('List', 'Listed($receiver, "", "", $result1)'),
        onList('ByIndex', 'Listed($receiver, $parameter1, $parameter2, $result1)'),
        onList('Index', 'ListedLike($receiver, $parameter1, $parameter2, $result1)'),
        onList('ListKeys', 'ListedKeys($receiver, "", "", $result1, $receiver.cacheStorage.Get)'),
        onList('IndexKeys', 'ListedKeys($receiver, $parameter1, $parameter2, $result1, $receiver.cacheStorage.Get)'),
      ],
    ],
  },
  {
    name: 'lister-selectors',
    without: "a lister's List counts as a read of the items that its selector leaves out, too",
    requires: ['reads'],
    variants: [
      [
        { package: CACHE, function: ['ListAll'], code: describeLists('$parameter2', '""') },
        { package: CACHE, function: ['ListAllByNamespace'], code: describeLists('$parameter3', '$parameter2') },
      ],
    ],
  },
  {
    name: 'handlers',
    without: 'event handlers cannot be seen or run again',
    requires: ['informers'],
    variants: [
      [
        {
          package: CACHE,
          function: [
            'sharedIndexInformer.AddEventHandlerWithOptions',
            'sharedIndexInformer.AddEventHandlerWithResyncPeriod',
          ],
          code: `${REGISTER_INFORMER};
            $parameter1, _ = relistsight.Handler($receiver.indexer, $parameter1).(ResourceEventHandler)`,
        },
      ],
    ],
  },
  {
    name: 'filters',
    without: 'an event that a FilteringResourceEventHandler drops looks like one that was mapped to nothing',
    requires: ['handlers'],
    variants: [
      [
        ...['OnAdd', 'OnDelete'].map((method) => ({
          package: CACHE,
          function: [`FilteringResourceEventHandler.${method}`],
          call: 'r.FilterFunc',
          code: 'relistsight.Passes($call)',
        })),
        {
          package: CACHE,
          function: ['FilteringResourceEventHandler.OnUpdate'],
          after: 'older := r.FilterFunc(oldObj)',
          code: 'relistsight.Passes(newer || older)',
        },
      ],
    ],
  },
  {
    name: 'queues',
    without: 'the keys that handlers queue cannot be seen, and no key can be woken',
    variants: [
      workQueue('Typed', 'newQueueWithConfig', '$parameter1.Name'),
      workQueue('Type', 'newQueueWithConfig', '$parameter1.Name'),
      workQueue('Type', 'NewNamed', '$parameter1'),
    ],
  },
  {
    name: 'queue-timers',
    without: 'idle time is slower to replay',
    variants: [
      [
        {
          package: WORKQUEUE,
          function: ['Typed.updateUnfinishedWorkLoop', 'Type.updateUnfinishedWorkLoop'],
          code: 'return',
        },
        { package: WORKQUEUE, constant: 'maxWait', code: NEVER },
      ],
    ],
  },
  ...['record', 'events'].map((recorder) => ({
    // controller-runtime starts the goroutine that writes all Events from whichever reconcile records the first.
    name: `${recorder}-broadcaster`,
    without: 'all Events count as written by the reconcile that recorded the first',
    variants: [
      [
        {
          package: `k8s.io/client-go/tools/${recorder}`,
          function: ['eventBroadcasterImpl.StartEventWatcher'],
          code: 'defer relistwire.Enter(relistwire.Enter(0))',
        },
      ],
    ],
  })),
  {
    name: 'leader-election',
    without: 'the operator renews its lock every few seconds, and waits for it after a restart',
    variants: [
      [
        {
          package: LEADER_ELECTION,
          function: ['LeaderElector.acquire'],
          code: `$receiver.observedRecord.HolderIdentity = $receiver.config.Lock.Identity();
            $receiver.maybeReportTransition();
            return true`,
        },
        { package: LEADER_ELECTION, function: ['LeaderElector.renew'], code: '<-$parameter1.Done(); return' },
        { package: LEADER_ELECTION, function: ['LeaderElector.Check'], code: 'return nil' },
      ],
    ],
  },
  {
    name: 'exec',
    without: '`outside` cannot answer a command in a Pod',
    variants: [
      [overSpdy('spdyStreamExecutor'), onExec('wsStreamExecutor.Stream', '$receiver.url')],
      [overSpdy('spdyStreamExecutor')],
      [overSpdy('streamExecutor')],
    ],
  },
  {
    name: 'request-throttle',
    without: "requests wait for the client's rate limit, in virtual time",
    variants: [[{ package: 'k8s.io/client-go/rest', function: ['Request.tryThrottle'], code: 'return nil' }]],
  },
  ...[
    ['klog-timer', 'k8s.io/klog/v2'],
    ['klog-v1-timer', 'k8s.io/klog'],
  ].map(([name = '', klog = '']) => ({
    name,
    without: 'idle time is slower to replay',
    variants: [[{ package: klog, constant: 'flushInterval', code: NEVER }]],
  })),
];
