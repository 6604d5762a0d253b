// Who plays each kind, how late, and which changes give them a turn.
import { groupKind, refId, refOf, type KubeObject, type ObjectRef, type ObjectType } from '#kube';
import * as kinds from './kinds.js';
import { isOfType } from './kinds.js';
import { isTerminating } from './objects.js';
import { playClaim } from './players/claim.js';
import { playDaemonSet } from './players/daemon-set.js';
import { playDeployment } from './players/deployment.js';
import { deleteEndpoints, playEndpoints, playEndpointsOfPods } from './players/endpoints.js';
import { playJob } from './players/job.js';
import { playLoadBalancer } from './players/load-balancer.js';
import { namespaceDefaultedBy, playNamespace } from './players/namespace.js';
import { playPod } from './players/pod.js';
import { playReplicaSet } from './players/replica-set.js';
import { playStatefulSet } from './players/stateful-set.js';
import { ancestorsOf, type Write } from './recorded-writes.js';
import type { Stage } from './stage.js';

const CONTROLLER_DELAY_MS = 500;
/** For a Pod to start, a volume to be made or grown, or a load balancer to get its address. */
const PROVISIONING_DELAY_MS = 2000;

/** One turn of one player. It holds no object, and looks at the cluster as it is by then. */
export interface Task {
  id: string;
  delayMs: number;
  run(stage: Stage): void;
}

interface Role {
  type: ObjectType;
  play(stage: Stage, object: KubeObject): void;
  delayMs: number;
  /** Spares turns in which there would be nothing to do. */
  concerns?(object: KubeObject): boolean;
}

const controller = (type: ObjectType, play: Role['play']): Role => ({ type, play, delayMs: CONTROLLER_DELAY_MS });
const provider = (type: ObjectType, play: Role['play']): Role => ({ type, play, delayMs: PROVISIONING_DELAY_MS });

const CONTROLLERS = [
  controller(kinds.DAEMON_SET, playDaemonSet),
  controller(kinds.DEPLOYMENT, playDeployment),
  controller(kinds.JOB, playJob),
  controller(kinds.NAMESPACE, playNamespace),
  controller(kinds.REPLICA_SET, playReplicaSet),
  controller(kinds.SERVICE, playEndpoints),
  controller(kinds.STATEFUL_SET, playStatefulSet),
];

const PROVIDERS: Role[] = [
  provider(kinds.CLAIM, playClaim),
  {
    ...provider(kinds.POD, playPod),
    concerns: ({ spec, status }) => status.phase !== 'Running' || spec.readinessGates,
  },
  { ...provider(kinds.SERVICE, playLoadBalancer), concerns: ({ spec }) => spec.type === 'LoadBalancer' },
];

function turnOf({ type, play, delayMs }: Role, ref: ObjectRef): Task {
  return {
    id: `${play.name} ${refId(ref)}`,
    delayMs,
    run(stage) {
      const object = stage.cluster.get(type, ref);
      if (object && isOfType(object, type) && !isTerminating(object)) play(stage, object);
    },
  };
}

function controllerTurns(ref: ObjectRef): Task[] {
  return CONTROLLERS.filter(({ type }) => isOfType(ref, type)).map((role) => turnOf(role, ref));
}

/** Finding the Services takes a List, so it waits for the turn, which Pods with the same labels share. */
function endpointsTurn({ metadata: { namespace, labels } }: KubeObject): Task {
  return {
    id: `endpoints of ${namespace} ${JSON.stringify(labels)}`,
    delayMs: CONTROLLER_DELAY_MS,
    run: (stage) => playEndpointsOfPods(stage, namespace, labels),
  };
}

const DAEMON_SETS_TURN: Task = {
  id: groupKind(kinds.DAEMON_SET),
  delayMs: CONTROLLER_DELAY_MS,
  run(stage) {
    const sets = stage.cluster.list(kinds.DAEMON_SET);
    for (const task of sets.map(refOf).flatMap(controllerTurns)) task.run(stage);
  },
};

function turnsAfterDeletion(object: KubeObject): Task[] {
  const namespace = namespaceDefaultedBy(object);
  if (namespace) return controllerTurns(namespace);
  if (!isOfType(object, kinds.SERVICE)) return [];
  const service = refOf(object);
  const run = (stage: Stage): void => deleteEndpoints(stage, service);
  return [{ id: `deleted ${refId(service)}`, delayMs: CONTROLLER_DELAY_MS, run }];
}

/** The turns that a write calls for. Their number does not depend on the cluster's size. */
export function tasksAfter({ before, after }: Write): Task[] {
  const tasks: Task[] = [];
  if (after) {
    const ref = refOf(after);
    const providers = PROVIDERS.filter(({ type, concerns }) => isOfType(after, type) && (!concerns || concerns(after)));
    tasks.push(...controllerTurns(ref), ...providers.map((role) => turnOf(role, ref)));
  } else if (before) tasks.push(...turnsAfterDeletion(before));

  for (const object of [before, after]) {
    if (!object) continue;
    tasks.push(...ancestorsOf(object).flatMap(controllerTurns));
    if (isOfType(object, kinds.POD)) tasks.push(endpointsTurn(object));
    if (isOfType(object, kinds.NODE)) tasks.push(DAEMON_SETS_TURN);
  }
  return tasks;
}
