import { Tree, type Cluster } from '#cluster';
import { equal, objectId, refId, type KubeObject } from '#kube';
import { isOfType, isWorkload, POD, REPLICA_SET } from './kinds.js';
import { ancestorsOf, isAnswered, type Write } from './recorded-writes.js';

interface OutsideAnswer {
  /** The object as it was when someone else last answered it with a status. */
  object: KubeObject;
  /** It has lost a child since. */
  isOutdated?: true;
}

interface OutsideChildren {
  /** The parent as it was when they were last made or deleted. Absent if they no longer suit any version of it. */
  madeFor?: KubeObject;
}

function hasSameSpec(a: KubeObject | undefined, b: KubeObject): boolean {
  return a !== undefined && a.metadata.generation === b.metadata.generation && equal(a.spec, b.spec);
}

/**
 * Remembers what others, the log or the reconciler, have done of a controller's work. That stands until the spec that
 * it answered changes. It forks in constant time.
 */
export class OutsideWork {
  constructor(
    private readonly answers = new Tree<OutsideAnswer>(),
    /** By the parent's id. */
    private readonly children = new Tree<OutsideChildren>(),
    /** The Pods that someone else has deleted. */
    private readonly deletedPods = new Tree<true>(),
  ) {}

  fork(): OutsideWork {
    return new OutsideWork(this.answers.fork(), this.children.fork(), this.deletedPods.fork());
  }

  /** Takes note of a write that the stand-ins did not make. */
  notice(cluster: Cluster, id: string, { before, after, collected }: Write): void {
    const isNew = after !== undefined && after.metadata.uid !== before?.metadata.uid;
    const hasNewStatus = after !== undefined && (isNew || !equal(before?.status, after.status));
    if (hasNewStatus && isAnswered(after)) this.answers.set(id, { object: after });
    if (isNew) this.noticeArrival(cluster, id, after);
    else if (before && !after && !collected) this.noticeDeletion(cluster, id, before);
  }

  /** Call it when an object is gone, whoever removed it, and when the stand-ins begin to answer for it. */
  forgetAnswer(id: string): void {
    this.answers.delete(id);
  }

  /** Likewise, when they begin to make its children. */
  forgetChildren(id: string): void {
    this.children.delete(id);
  }

  /** The object as it was when someone else last answered it. */
  lastAnswer(object: KubeObject): KubeObject | undefined {
    return this.answers.get(objectId(object))?.object;
  }

  hasAnswered(object: KubeObject): boolean {
    const answer = this.answers.get(objectId(object));
    return !answer?.isOutdated && hasSameSpec(answer?.object, object);
  }

  /** Whoever has made the children is trusted with them for as long as the status is not the stand-ins' either. */
  keepsChildren(parent: KubeObject, keepsStatus: boolean): boolean {
    const children = this.children.get(objectId(parent));
    return children !== undefined && (keepsStatus || hasSameSpec(children.madeFor, parent));
  }

  hasDeletedPod(id: string): boolean {
    return this.deletedPods.get(id) !== undefined;
  }

  private noticeArrival(cluster: Cluster, id: string, object: KubeObject): void {
    // A workload that arrives with its answer has Pods somewhere, even if the log does not show them.
    const hasChildren = (isWorkload(object) && isAnswered(object)) || this.children.get(id) !== undefined;
    if (hasChildren) this.children.set(id, { madeFor: object });
    for (const ancestor of ancestorsOf(object)) {
      this.children.set(refId(ancestor), { madeFor: cluster.get(ancestor, ancestor) });
    }
  }

  private noticeDeletion(cluster: Cluster, id: string, object: KubeObject): void {
    if (isOfType(object, POD)) this.deletedPods.set(id, true);
    const [parent, grandparent] = ancestorsOf(object);
    if (!parent) return;
    if (cluster.get(parent, parent)) {
      // A child that is missed is replaced. A ReplicaSet without replicas is only history.
      if (isOfType(object, REPLICA_SET) && object.spec.replicas === 0) return;
      const answer = this.answers.get(refId(parent));
      if (answer) this.answers.set(refId(parent), { ...answer, isOutdated: true });
      if (this.children.get(refId(parent))) this.children.set(refId(parent), {});
    } else if (grandparent && this.children.get(refId(grandparent))) {
      // The ReplicaSet that the log does not show is at work on the Deployment as it is now.
      this.children.set(refId(grandparent), { madeFor: cluster.get(grandparent, grandparent) });
    }
  }
}
