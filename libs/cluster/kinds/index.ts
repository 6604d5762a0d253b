import { configMap } from './config-map.js';
import { customResourceDefinition, definitionDefaults } from './custom-resource-definition.js';
import { daemonSet, daemonSetDefaults } from './daemon-set.js';
import { deployment, deploymentDefaults, replicaSet } from './deployment.js';
import { endpointSlice, endpointSliceDefaults } from './endpoint-slice.js';
import { ingress } from './ingress.js';
import { cronJob, job, jobDefaults } from './job.js';
import { namespace, namespaceDefaults } from './namespace.js';
import { otherDefaults, otherKinds } from './other-kinds.js';
import { podDefaults } from './pod-defaults.js';
import { pod } from './pod.js';
import { rbacDefaults, role, roleBinding } from './rbac.js';
import type { Defaults, KindRules } from './rules.js';
import { secret, secretDefaults } from './secret.js';
import { service, serviceDefaults } from './service.js';
import { statefulSet, statefulSetDefaults } from './stateful-set.js';
import { volumeClaim, volumeDefaults } from './volume-claim.js';

export const DEFAULTS: Defaults = {
  ...daemonSetDefaults,
  ...definitionDefaults,
  ...deploymentDefaults,
  ...endpointSliceDefaults,
  ...jobDefaults,
  ...namespaceDefaults,
  ...otherDefaults,
  ...podDefaults,
  ...rbacDefaults,
  ...secretDefaults,
  ...serviceDefaults,
  ...statefulSetDefaults,
  ...volumeDefaults,
};

/** By `groupKind`. */
export const RULES: Record<string, KindRules> = {
  ...otherKinds,
  ConfigMap: configMap,
  Namespace: namespace,
  PersistentVolumeClaim: volumeClaim,
  Pod: pod,
  Secret: secret,
  Service: service,
  'ClusterRole.rbac.authorization.k8s.io': role,
  'ClusterRoleBinding.rbac.authorization.k8s.io': roleBinding,
  'CronJob.batch': cronJob,
  'CustomResourceDefinition.apiextensions.k8s.io': customResourceDefinition,
  'DaemonSet.apps': daemonSet,
  'Deployment.apps': deployment,
  'EndpointSlice.discovery.k8s.io': endpointSlice,
  'Ingress.networking.k8s.io': ingress,
  'Job.batch': job,
  'ReplicaSet.apps': replicaSet,
  'Role.rbac.authorization.k8s.io': role,
  'RoleBinding.rbac.authorization.k8s.io': roleBinding,
  'StatefulSet.apps': statefulSet,
};
