import { setTimeout as sleep } from 'node:timers/promises';
import type { DeleteOptions, Draft } from '#cluster';
import { builtinKind, diff, isMap, type KubeObject, type StatusCause } from '#kube';
import type { ApiResponse, RequestOptions } from '#real-cluster';
import { Aliases } from './aliases.js';

export type Send = (method: string, path: string, body?: unknown, options?: RequestOptions) => Promise<ApiResponse>;
export type Story = (twin: Twin) => Promise<void>;

export interface Request {
  subresource?: string;
  query?: Record<string, string>;
}

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};
const SETTLE_TIMEOUT_MS = 100_000;

/** A refusal's code, reason and causes count. Of the wording, what prints Go's own types and values does not. */
function refusalOf({ code, reason, message, details }: KubeObject): unknown {
  const causes: StatusCause[] = details?.causes ?? [];
  const wording = (cause: StatusCause): string =>
    cause.field === 'patch'
      ? ''
      : cause.message.replace(/^(\w+ value): (?:[[{].*[\]}]|null|"")(?=: |$)/s, '$1').split(/\n| \(e\.g\./)[0]!;
  const isPlain = causes.length === 0 && [403, 404, 409].includes(code) && !message.includes('StorageError');
  return {
    reason,
    message: isPlain ? message.replace(/\(\d+\)/g, '(n)') : undefined,
    causes: [...new Set(causes.map((cause) => `${cause.field} ${cause.reason} ${wording(cause)}`))].sort(),
  };
}

/** Without what depends on the clock, or on the writes of others. */
function comparable(body: KubeObject, withOwners: boolean): unknown {
  if (!isMap(body as unknown)) return undefined;
  if (body.kind === 'Status') return body['status'] === 'Failure' ? refusalOf(body) : body;
  // kube-apiserver leaves the type out of a built-in list's items, and ours does not.
  const item = (each: KubeObject): unknown => comparable({ ...each, apiVersion: '', kind: '' }, withOwners);
  if (body['items'])
    return {
      kind: body.kind,
      items: body['items'].map(item),
      more: 'continue' in body.metadata && Boolean(body.metadata.continue),
    };
  // kube-apiserver hides this field of an ExternalName Service but still stores it, which is not modelled.
  for (const { fieldsV1 } of body.metadata.managedFields ?? [])
    delete fieldsV1?.['f:spec']?.['f:internalTrafficPolicy'];
  if (body['spec']?.type === 'ExternalName') delete body['spec'].internalTrafficPolicy;
  const owners = body.metadata.managedFields?.map(({ manager, operation, subresource, apiVersion, fieldsV1 }) => [
    `${manager} ${operation} ${apiVersion} ${subresource ?? ''}`,
    fieldsV1,
  ]);
  return {
    ...body,
    metadata: { ...body.metadata, managedFields: undefined },
    owners: withOwners && owners && Object.fromEntries(owners),
  };
}

/** Sends each request to kube-apiserver and to ours, in a namespace of its own, and notes where the answers differ. */
export class Twin {
  readonly disagreements: string[] = [];
  /** The HTTP status of each answer from kube-apiserver. */
  readonly codes: number[] = [];
  comparesOwners = true;
  private readonly aliases = new Aliases();

  constructor(
    private readonly sides: [real: Send, ours: Send],
    readonly namespace: string,
  ) {}

  create(object: Draft, request?: Request): Promise<KubeObject> {
    return this.send('POST', this.pathOf(object, undefined, request), this.placed(object));
  }

  get(object: Draft): Promise<KubeObject> {
    return this.send('GET', this.pathOf(object, object.metadata.name));
  }

  list(type: Draft, query: Record<string, string> = {}): Promise<KubeObject> {
    return this.send('GET', this.pathOf(type, undefined, { query }));
  }

  update(object: Draft, request?: Request): Promise<KubeObject> {
    return this.send('PUT', this.pathOf(object, object.metadata.name, request), this.placed(object));
  }

  patch(
    object: Draft,
    patch: unknown,
    type: keyof typeof PATCH_TYPES = 'merge',
    request?: Request,
  ): Promise<KubeObject> {
    return this.send('PATCH', this.pathOf(object, object.metadata.name, request), patch, PATCH_TYPES[type]);
  }

  apply(object: Draft, fieldManager: string, { query, subresource }: Request = {}): Promise<KubeObject> {
    return this.patch(object, this.placed(object), 'apply', { subresource, query: { fieldManager, ...query } });
  }

  delete(object: Draft, options: DeleteOptions | { dryRun: string[] } = {}): Promise<KubeObject> {
    return this.send('DELETE', this.pathOf(object, object.metadata.name), options);
  }

  /** For what the real cluster's controllers do in their own time: waits until `view` of a GET is the same on both. */
  async settle(
    object: Draft,
    view: (found: KubeObject) => unknown = ({ metadata }) => [
      metadata.finalizers,
      metadata.ownerReferences?.length,
      Boolean(metadata.deletionTimestamp),
    ],
  ): Promise<void> {
    const path = this.pathOf(object, object.metadata.name);
    for (const deadlineMs = Date.now() + SETTLE_TIMEOUT_MS; ; await sleep(50)) {
      const answers = await Promise.all(this.sides.map((send) => send('GET', path)));
      const [real, ours] = answers.map(({ status, body }) => (status === 200 ? view(body as KubeObject) : status));
      if (diff(real, ours).length === 0 || Date.now() > deadlineMs) return this.compare(`settling ${path}`, real, ours);
    }
  }

  /** Sends a request whose answer is not compared, such as one that races with a controller. */
  async unchecked(method: string, path: string, body?: unknown): Promise<void> {
    const contentType = method === 'PATCH' ? PATCH_TYPES.merge : undefined;
    await Promise.all(this.sides.map((send) => send(method, path, body, { contentType })));
  }

  /** Waits until kube-apiserver would refuse to create the object, since a changed CRD takes effect a moment later. */
  async untilRefused(object: Draft): Promise<void> {
    const path = this.pathOf(object, undefined, { query: { dryRun: 'All' } });
    while ((await this.sides[0]('POST', path, this.placed(object))).status === 201) await sleep(50);
  }

  pathOf(type: Draft, name?: string, { subresource, query }: Request = {}): string {
    const info = builtinKind(type);
    const root = type.apiVersion === 'v1' ? '/api/v1' : `/apis/${type.apiVersion}`;
    const scope = type.metadata.namespace ? `namespaces/${this.namespace}` : undefined;
    const path = [root, scope, info?.plural ?? `${type.kind.toLowerCase()}s`, name, subresource]
      .filter(Boolean)
      .join('/');
    return query ? `${path}?${new URLSearchParams(query).toString()}` : path;
  }

  private placed(object: Draft): Draft {
    return object.metadata.namespace
      ? { ...object, metadata: { ...object.metadata, namespace: this.namespace } }
      : object;
  }

  /** Returns kube-apiserver's answer, with aliases, ready to be sent back to both. */
  private async send(method: string, path: string, body?: unknown, contentType?: string): Promise<KubeObject> {
    const { aliases } = this;
    const options = { contentType, headers: { 'user-agent': 'tester' } };
    const answers = await Promise.all(
      ([0, 1] as const).map((side) =>
        this.sides[side](method, aliases.reveal(side, path) as string, aliases.reveal(side, body), options),
      ),
    );
    const views = answers.map(({ status, body: answer }) => ({
      status,
      body: comparable(answer as KubeObject, this.comparesOwners),
    }));
    aliases.learn(views[0], views[1]);
    const request = `${method} ${path} ${JSON.stringify(body) ?? ''}`;
    this.compare(request, aliases.hide(0, views[0]), aliases.hide(1, views[1]));
    this.codes.push(answers[0]!.status);
    const answer = aliases.hide(0, answers[0]!.body) as KubeObject;
    delete answer.metadata?.managedFields;
    return answer;
  }

  private compare(request: string, real: unknown, ours: unknown): void {
    const lines = diff(real, ours).map(
      ({ path, before, after }) => `  ${path}\n    real: ${JSON.stringify(before)}\n    ours: ${JSON.stringify(after)}`,
    );
    if (lines.length > 0) this.disagreements.push([request, ...lines].join('\n'));
  }
}
