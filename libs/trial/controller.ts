import { formatKey, refId, type ObjectKey, type ObjectRef, type ObjectType } from '#kube';

/** An item of a work queue. A driver has one object for each, so keys can be compared from trial to trial. */
export interface QueueKey {
  controller: Controller;
  ref: ObjectRef;
  /** The id of the object that it names. */
  id: string;
}

/** One work queue, and the kind of object that its keys name. */
export class Controller {
  private readonly keys = new Map<string, QueueKey>();

  constructor(
    readonly name: string,
    readonly type: ObjectType,
  ) {}

  key({ namespace, name }: ObjectKey): QueueKey {
    const text = formatKey({ namespace, name });
    let key = this.keys.get(text);
    if (!key) {
      const { apiVersion, kind } = this.type;
      const ref = namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
      key = { controller: this, ref, id: refId(ref) };
      this.keys.set(text, key);
    }
    return key;
  }
}
