// Cases that were modelled without sight of the oracles. All are model-labelled; docs/accuracy.md has the figures.
import * as eighth from '../fixtures/blind/eighth/cases.mjs';
import * as fifth from '../fixtures/blind/fifth/cases.mjs';
import * as first from '../fixtures/blind/first/cases.mjs';
import * as fourth from '../fixtures/blind/fourth/cases.mjs';
import { invariants } from '../fixtures/blind/invariants.mjs';
import * as second from '../fixtures/blind/second/cases.mjs';
import * as seventh from '../fixtures/blind/seventh/cases.mjs';
import * as sixth from '../fixtures/blind/sixth/cases.mjs';
import * as third from '../fixtures/blind/third/cases.mjs';
import { replayCase, titlesOf } from '../support/patterns.js';

/** The error that names each bug's cause. `undefined` is one that gives a warning, nothing, or an error of another cause. */
const FOUND_AS = {
  'grafana/agent#655': 'missed-reconcile/not-mapped',
  'mittwald/kubernetes-replicator#93': 'missed-reconcile/filtered',
  'pulp/pulp-operator#747': 'missed-reconcile/no-watch',
  'rabbitmq/messaging-topology-operator#251': 'hot-loop/self-triggering',
  'project-koku/koku-service-operator#176': undefined,
  'percona/percona-server-mongodb-operator#797': 'fault-dependent/fault',
  'openstack-k8s-operators/lib-common#77': 'fault-dependent/repeated',
  'kubernetes-sigs/node-readiness-controller#228': 'missed-reconcile/swallowed-error',
  'sustainable-computing-io/susql-operator#3': 'fault-dependent/fault',
  'ray-project/kuberay#715': 'destructive/surplus',
  'openshift/instaslice-operator#441': 'fault-dependent/fault',
  'tigera/operator#4492': 'lost-update/stale-write',
  'openshift/machine-config-operator#4691': 'hot-loop/fighting',
  'open-telemetry/opentelemetry-operator#2651': 'history-dependent/history',
  'nais/unleasherator#760': 'history-dependent/history',
  'cloudfoundry/korifi#1931': 'fault-dependent/fault',
  'db-operator/db-operator#352': 'missed-reconcile/no-watch',
  'crossplane/crossplane#5558': 'hot-loop/fighting',
  'Kuadrant/authorino-operator#348': 'collision/shared-object',
  'cloudnative-pg/cloudnative-pg#9340': 'destructive/foreign',
  'openshift/oadp-operator#2208': 'missed-reconcile/filtered',
  'scylladb/scylla-operator#3337': 'order-dependent/list-order',
  'kubeflow/trainer#1533': 'missed-reconcile/no-requeue',
  'slauger/openvox-operator#509': 'missed-reconcile/swallowed-error',
  'submariner-io/submariner-operator#1656': 'crash/TypeError',
  'kubernetes/kubernetes#131917': 'fault-dependent/fault',
  'external-secrets/external-secrets#1272': 'history-dependent/history',
  'backube/volsync#291': 'rejected-write/spec.template',
  'apache/superset-kubernetes-operator#152': 'hot-loop/fighting',
  'ansible/awx-resource-operator#49': 'hot-loop/repeated',
  'dotnet/dotnet-operator-sdk#972': 'stuck-deletion/finalizer',
  'datastax/cass-operator#412': 'destructive/deleted',
  'infinispan/infinispan-operator#1428': 'stuck-deletion/revived-child',
  'kubevirtbmc/kubevirtbmc#116': 'missed-reconcile/not-mapped',
  'IBM/cloud-operators#146': 'stuck-deletion/finalizer',
  'Orange-OpenSource/nifikop#130': 'fault-dependent/fault',
  'cloudnative-pg/cloudnative-pg#10612': 'failing/AlreadyExists',
  'cloudnative-pg/cloudnative-pg#4982': 'fault-dependent/fault',
  'grpc/test-infra#105': 'fault-dependent/fault',
  'strimzi/strimzi-kafka-operator#6705': 'destructive/rolled',
  'openshift/oadp-operator#2176': 'history-dependent/history',
  'Kong/kong-operator#4870': 'history-dependent/history',
  'pravega/zookeeper-operator#496': undefined,
  'opensearch-project/opensearch-k8s-operator#1453': 'history-dependent/history',
  'dragonflydb/dragonfly-operator#285': 'failing/error',
  'argoproj/argo-workflows#11799': 'history-dependent/history',
  'gocardless/theatre#52': 'missed-reconcile/no-watch',
  'banzaicloud/koperator#186': 'rejected-write/metadata.ownerReferences',
  'netbirdio/kubernetes-operator#191': undefined,
  'mortise-org/mortise#240': 'lost-update/stale-write',
  'openshift/baremetal-operator#295': 'missed-reconcile/not-mapped',
  'noobaa/noobaa-operator#2078': 'missed-reconcile/no-watch',
  'kubeflow/spark-operator#2555': undefined,
  'Altinity/clickhouse-operator#1430': 'hot-loop/self-triggering',
  'kubewarden/adm-controller#750': 'hot-loop/self-triggering',
  'gardener/gardener#14274': 'fault-dependent/fault',
  'coreos/container-linux-update-operator#45': 'fault-dependent/premature',
  'istio/istio#21019': 'history-dependent/history',
  'ricoberger/vault-secrets-operator#276': 'history-dependent/history',
  'AmadeusITGroup/Redis-Operator#42': 'collision/namesake',
  'openkube-hub/KubeUser#54': 'fault-dependent/fault',
  'openstack-k8s-operators/keystone-operator#273': 'stuck-deletion/finalizer',
  'eryalito/kubensync-operator#59': 'history-dependent/history',
  'restatedev/restate-operator#179': 'history-dependent/history',
  'keycloak/keycloak#30449': undefined,
  'Kong/kong-operator#4649': 'fault-dependent/fault',
  'pravega/zookeeper-operator#103': 'history-dependent/history',
  'kubevirt/hyperconverged-cluster-operator#1835': 'failing/error',
  'velero-io/velero#2877': 'fault-dependent/fault',
  'metallb/metallb#1774': 'fault-dependent/fault',
  'NVIDIA/k8s-driver-manager#212': undefined,
  'operator-framework/operator-marketplace#254': 'collision/shared-object',
  'open-telemetry/opentelemetry-operator#1300': 'lost-update/overwritten',
  'cert-manager/cert-manager#5074': 'hot-loop/fighting',
  'cert-manager/cert-manager#4642': undefined,
  'envoyproxy/gateway#6933': 'history-dependent/history',
  'scylladb/scylla-operator#1189': 'history-dependent/history',
  'kedacore/keda#3009': undefined,
  'medik8s/node-healthcheck-operator#274': undefined,
  'm3db/m3db-operator#271': 'fault-dependent/stale-status',
  'openshift/cloud-credential-operator#131': undefined,
  'instaclustr/cassandra-operator#398': undefined,
  'konpyutaika/nifikop#580': undefined,
  'kubernetes-sigs/kueue#1905': 'stuck-deletion/finalizer',
  'ray-project/kuberay#3388': 'stuck-deletion/finalizer',
  'keikoproj/iam-manager#37': 'fault-dependent/fault',
  'kubernetes-sigs/container-object-storage-interface#89': 'stuck-deletion/finalizer',
  'securesign/secure-sign-operator#1930': 'missed-reconcile/swallowed-error',
  'formancehq/ledger#1968': 'fault-dependent/fault',
  'keycloak/keycloak#19725': 'destructive/rolled',
  'scylladb/scylla-operator#2492': 'destructive/surplus',
  'agones-dev/agones#332': 'fault-dependent/fault',
  'kubernetes/kubernetes#69376': 'fault-dependent/fault',
  'radondb/radondb-mysql-kubernetes#239': 'fault-dependent/repeated',
  'maistra/istio-operator#862': undefined,
  'karmada-io/karmada#7348': undefined,
  'knative/serving#2343': 'missed-reconcile/filtered',
  'open-component-model/open-component-model#3531': undefined,
  'kyma-project/kyma#3314': 'history-dependent/history',
  'dotnet/dotnet-operator-sdk#554': 'missed-reconcile/no-requeue',
  'lexfrei/cloudflare-tunnel-gateway-controller#764': 'missed-reconcile/no-watch',
  'VictoriaMetrics/operator#1152': undefined,
  'k8ssandra/cass-operator#657': 'history-dependent/generation',
  'envoyproxy/gateway#774': undefined,
  'redhat-appstudio/application-service#304': 'missed-reconcile/swallowed-error',
  'antrea-io/antrea#4854': undefined,
  'antrea-io/antrea#4412': undefined,
  'kubernetes-retired/hierarchical-namespaces#399': 'fault-dependent/fault',
  'tektoncd/pipeline#4741': 'fault-dependent/fault',
  'kubernetes-sigs/cluster-api#8172': 'fault-dependent/fault',
  'redpanda-data/redpanda#6884': 'fault-dependent/fault',
  'strimzi/strimzi-kafka-operator#8401': 'fault-dependent/fault',
  'apache/druid#18973': undefined,
  'grafana/rollout-operator#246': undefined,
  'etcd-io/etcd-operator#193': undefined,
  'nutanix-cloud-native/cluster-api-runtime-extensions-nutanix#775': 'missed-reconcile/filtered',
  'openshift/hypershift#9324': 'history-dependent/history',
  'furiko-io/furiko#50': undefined,
  'red-hat-storage/ocs-operator#4056': 'destructive/deleted',
  'stacklok/toolhive#3450': 'order-dependent/list-order',
  'NVIDIA/nodewright#275': 'destructive/released',
  'kubernetes-retired/multi-tenancy#797': 'destructive/shared',
  'argoproj-labs/argocd-operator#368': 'history-dependent/history',
  'kcp-dev/api-syncagent#116': 'stuck-deletion/finalizer',
  'openshift/oadp-operator#871': 'hot-loop/self-triggering',
  'arkmq-org/arkmq-org-broker-operator#58': 'destructive/redrawn',
  'NexusGPU/tensor-fusion#721': 'destructive/deleted',
  'eclipse-theia/theia-cloud#221': 'fault-dependent/fault',
  'ai-dynamo/grove#457': 'fault-dependent/fault',
  'openshift/origin#7386': 'fault-dependent/fault',
  'argoproj/argo-rollouts#243': 'fault-dependent/fault',
  'tektoncd/pipeline#5597': 'lost-update/stale-write',
  'redhat-developer/rhdh-operator#2785': 'hot-loop/every-run',
  'redpanda-data/redpanda-operator#559': undefined,
  'defilantech/LLMKube#456': 'lost-update/overwritten',
  'percona/percona-server-mysql-operator#1383': undefined,
  'stackabletech/hdfs-operator#686': 'missed-reconcile/no-watch',
  'vmware-archive/operator-builder#201': 'missed-reconcile/filtered',
  'kubernetes-sigs/karpenter#284': 'missed-reconcile/no-requeue',
  'kyverno/kyverno#16109': undefined,
  'FoundationDB/fdb-kubernetes-operator#9': 'missed-reconcile/swallowed-error',
  'clastix/kamaji#1115': 'stuck-deletion/finalizer',
  'kairos-io/kairos#4842': 'stuck-deletion/finalizer',
  'opendatahub-io/opendatahub-operator#376': 'hot-loop/every-run',
  'stackabletech/hbase-operator#154': 'history-dependent/history',
};

/** Enough for the first single faults of every kind. A bug that needs a later trial gets the default number. */
const OPTIONS = { seed: 11, trials: 20 };
const NEEDS_MORE = [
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
  'grafana/rollout-operator#246': ['history-dependent', 'fault-dependent', 'destructive'].map((kind) => ({
    kind,
    for: { apiVersion: 'v1', kind: 'Pod' },
    reason: 'The quota halts the rollout.',
  })),
};
const rounds = [first, second, third, fourth, fifth, sixth, seventh, eighth];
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
