// Cases that were modelled without sight of the oracles. All are model-labelled; docs/accuracy.md has the figures.
import * as eighth from '../fixtures/blind/eighth/cases.mjs';
import * as eleventh from '../fixtures/blind/eleventh/cases.mjs';
import * as fifth from '../fixtures/blind/fifth/cases.mjs';
import * as first from '../fixtures/blind/first/cases.mjs';
import { FOUND_AS } from '../fixtures/blind/found-as.mjs';
import * as fourth from '../fixtures/blind/fourth/cases.mjs';
import { invariants } from '../fixtures/blind/invariants.mjs';
import * as ninth from '../fixtures/blind/ninth/cases.mjs';
import * as second from '../fixtures/blind/second/cases.mjs';
import * as seventh from '../fixtures/blind/seventh/cases.mjs';
import * as sixth from '../fixtures/blind/sixth/cases.mjs';
import * as tenth from '../fixtures/blind/tenth/cases.mjs';
import * as third from '../fixtures/blind/third/cases.mjs';
import * as twelfth from '../fixtures/blind/twelfth/cases.mjs';
import { replayCase, titlesOf } from '../support/patterns.js';

/** Enough for the first single faults of every kind. A bug that needs a later trial gets the default number. */
const OPTIONS = { seed: 11, trials: 20 };
const NEEDS_MORE = [
  'kubernetes-sigs/cluster-api#13649',
  'ai-dynamo/grove#457',
  'FoundationDB/fdb-kubernetes-operator#9',
  'kubernetes-retired/hierarchical-namespaces#399',
  'kubernetes-sigs/cluster-api#8172',
  'red-hat-storage/ocs-operator#4056',
  'agones-dev/agones#332',
  'kubernetes/kubernetes#69376',
  'dotnet/dotnet-operator-sdk#554',
  'gardener/gardener#14274',
  'openkube-hub/KubeUser#54',
  'kubernetes/kubernetes#131917',
  'openshift/instaslice-operator#441',
  'openstack-k8s-operators/lib-common#77',
  'antrea-io/antrea#4854',
  'aws/aws-node-termination-handler#542',
  'akuity/kargo#1640',
  'kubernetes/kubernetes#105199',
  'kubermatic/kubermatic#6759',
  'GoogleContainerTools/config-sync#1049',
  'Altinity/clickhouse-operator#1995',
];
/** The baseline shows these, and more trials would only take time. */
const needsOne = (name) =>
  /^(history-dependent|collision)\/|stale-status|every-run/.test(FOUND_AS[name]) ||
  name === 'cert-manager/cert-manager#5074';
/** Without its entries, each of these gets a false error. */
const NEEDS_EXPECT = {
  'argoproj/argo-rollouts#243': [
    {
      kind: 'history-dependent',
      for: { apiVersion: 'example.com/v1', kind: 'AnalysisRun' },
      reason: 'The run of every revision is kept.',
    },
  ],
  'announced-through-an-outbox': [
    { kind: 'history-dependent', for: { apiVersion: 'v1', kind: 'ConfigMap' }, reason: 'Every notice is kept.' },
  ],
  'grafana/rollout-operator#246': ['history-dependent', 'fault-dependent', 'destructive'].map((kind) => ({
    kind,
    for: { apiVersion: 'v1', kind: 'Pod' },
    reason: 'The quota halts the rollout.',
  })),
};
const rounds = [first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth, eleventh, twelfth];
const bugs = rounds.flatMap((round) => Object.entries(round.bugs)).map(([name, given]) => ({ name, given }));
const correct = rounds.flatMap((round) => Object.entries(round.correct)).map(([name, given]) => ({ name, given }));

test.each(bugs.filter(({ name }) => FOUND_AS[name]))('$name is found', async ({ name, given }) => {
  const trials = NEEDS_MORE.includes(name) ? undefined : needsOne(name) ? 1 : OPTIONS.trials;
  const options = { ...OPTIONS, trials };

  expect(titlesOf(await replayCase(given, given.controller(false), options))).toContain(`error ${FOUND_AS[name]}`);
});

test.each([...bugs, ...correct])('$name, done right, is clean', async ({ name, given }) => {
  const options = { ...OPTIONS, expect: NEEDS_EXPECT[name] };

  expect((await replayCase(given, given.controller(true), options)).verdict).toBe('clean');
});

test.each(bugs.filter(({ name }) => invariants[name]))('$name is found with one invariant', async ({ name, given }) => {
  const titles = async (fixed, trials) => {
    const reconciler = { ...given.controller(fixed), invariants: [invariants[name]] };
    return titlesOf(await replayCase(given, reconciler, { ...OPTIONS, trials }));
  };

  expect([await titles(false, 1), await titles(true, OPTIONS.trials)]).toEqual([['error invariant/stated'], []]);
});
