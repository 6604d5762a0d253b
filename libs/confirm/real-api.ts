import { ApiError, isMap, setField, type JsonMap, type KubeObject } from '#kube';
import { InputError } from '#limits';
import type { RealCluster } from '#real-cluster';

/** The real server could not be brought to hold a history. That says nothing about the reconciler. */
export class RealServerError extends InputError {
  override name = 'RealServerError';
}

export interface SendOptions {
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
}

/** Requests to a real server, in terms of recorded UIDs, which a real server cannot be given. */
export class RealApi {
  private readonly realUids = new Map<string, string>();
  private readonly recordedUids = new Map<string, string>();

  constructor(private readonly real: Pick<RealCluster, 'request'>) {}

  /** Throws a refusal as an ApiError. */
  async send(method: string, path: string, { query = {}, body, contentType }: SendOptions = {}): Promise<KubeObject> {
    const search = new URLSearchParams(
      Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined),
    );
    const text = body === undefined ? undefined : JSON.stringify(withUids(body, this.realUids));
    const { status, body: answer } = await this.real.request(method, `${path}?${search}`, text, { contentType });
    if (status < 300) return withUids(answer, this.recordedUids);
    throw new ApiError(
      status,
      answer.reason ?? (status === 404 ? 'NotFound' : ''),
      answer.message ?? String(answer).trim(),
      answer.details,
    );
  }

  async sendUnlessAbsent(method: string, path: string, options?: SendOptions): Promise<KubeObject | undefined> {
    try {
      return await this.send(method, path, options);
    } catch (error) {
      if (error instanceof ApiError && error.code === 404) return undefined;
      throw error;
    }
  }

  /** From now on, the object goes by that UID. */
  alias(object: KubeObject, uid: string | undefined): KubeObject {
    if (uid === undefined || uid === object.metadata.uid) return object;
    const realUid = this.realUids.get(object.metadata.uid!) ?? object.metadata.uid!;
    this.realUids.set(uid, realUid);
    this.recordedUids.set(realUid, uid);
    return { ...object, metadata: { ...object.metadata, uid } };
  }

  forgetAliases(): void {
    this.realUids.clear();
    this.recordedUids.clear();
  }
}

function withUids<T>(value: T, uids: Map<string, string>): T {
  if (Array.isArray(value)) return value.map((item) => withUids(item, uids)) as T;
  if (!isMap(value)) return value;
  const copy: JsonMap = {};
  for (const [key, field] of Object.entries(value)) {
    setField(
      copy,
      key,
      key === 'uid' && typeof field === 'string' ? (uids.get(field) ?? field) : withUids(field, uids),
    );
  }
  return copy as T;
}
