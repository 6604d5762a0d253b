import { DirectServer, type ApiCall, type ApiOutcome, type Fault } from '#kube-http';
import type { DirectState, ExtraKind, ResponseHead, ResponsePart } from '#kube-http';
import { InputError } from '#limits';
import type { OutsideResponse } from '#sdk';
import type { OwnCode } from './build-info.js';
import type { GuestHooks, Surroundings } from './hooks.js';
import type { Fields, Message } from './message.js';
import { API_HOST, podCredentials } from './pod.js';
import { byOf, type Sight } from './sight.js';
import type { SourceLocation } from './sightings.js';
import { locationIn } from './source-locations.js';

/** A request that the guest has made, and that has had no effect yet. */
interface Request {
  readonly id: number;
  readonly context: number;
  readonly method: string;
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly body: Buffer;
  location?: SourceLocation;
}

export interface NetworkState {
  readonly requests: readonly Request[];
  readonly responses: readonly ResponsePart[];
  /** Nothing for a process that has not been served yet. */
  readonly server?: DirectState;
}

const API_ORIGIN = /^https:\/\/kubernetes(\.default(\.svc(\.cluster\.local\.?)?)?)?(:443)?(?=[/?]|$)/;
const COLLECTION_PATH = /^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?[^/?]+(\?|$)/;
const EXEC_PATH = /\/api\/v1\/namespaces\/[^/]+\/pods\/[^/]+\/exec(\?|$)/;
const REFUSED: ResponseHead = { code: 0, headers: {} };

/** All that a guest can reach: the API server in this process, and the `outside` hook. */
export class Network {
  readonly server: DirectServer;
  /** Whether a request is taking effect, or its response is on the way. No snapshot could go on from there. */
  isMidRequest = false;
  private readonly requests: Request[];
  private readonly responses: ResponsePart[];
  private readonly hooks: GuestHooks;
  private isClosed = false;
  private serving?: Request;
  /** The server answers a hook's exception with a 500, and the caller must get it instead. */
  private hookFailure?: { error: unknown };

  constructor(
    { cluster, nowMs, hooks = {} }: Surroundings,
    private readonly sight: Sight,
    private readonly ownCode: OwnCode,
    kinds: readonly ExtraKind[] | undefined,
    saved?: NetworkState,
  ) {
    this.hooks = hooks;
    this.requests = [...(saved?.requests ?? [])];
    this.responses = [...(saved?.responses ?? [])];
    const serverHooks = {
      intercept: (call: ApiCall) => this.intercept(call),
      onCall: (call: ApiCall, outcome: ApiOutcome) => this.report(call, outcome),
      onUnserved: hooks.onUnserved?.bind(hooks),
      orderList: hooks.orderList?.bind(hooks),
      onChange: hooks.onChange?.bind(hooks),
    };
    const deliver = (part: ResponsePart): void => void this.responses.push(part);
    const options = { nowMs, kinds, token: podCredentials().token, hooks: serverHooks, deliver };
    this.server = new DirectServer(cluster, options, saved?.server);
  }

  get hasRequest(): boolean {
    return this.requests.length > 0;
  }

  get hasResponse(): boolean {
    return this.responses.length > 0;
  }

  /** Returns whether Go should say where the request comes from, which takes a walk up its stack. */
  addRequest(message: Message): boolean {
    const headers: Record<string, string> = {};
    for (let field = 5; field < message.length; field += 2) {
      const name = message.text(field).toLowerCase();
      const value = message.text(field + 1);
      headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}, ${value}` : value;
    }
    const { context } = message;
    const method = message.text(2);
    const url = message.text(3);
    this.requests.push({ id: message.number(1), context, method, url, headers, body: message.bytes(4) });
    if (!API_ORIGIN.test(url) || this.sight.state.wiring.isInformer(context)) return false;
    return method !== 'GET' || COLLECTION_PATH.test(url.replace(API_ORIGIN, ''));
  }

  locateRequest(message: Message): void {
    const request = this.requests.findLast(({ id }) => id === message.number(1));
    if (request) request.location = locationIn(message, 2, this.ownCode);
  }

  cancel(id: number): void {
    this.dropRequest(id);
    this.server.cancel(id);
  }

  /** The next part of a response, as a message to the guest. */
  takeResponse(): Fields | undefined {
    const part = this.responses.shift();
    if (!part) return undefined;
    const fields = ['response', String(part.id), part.body, part.isLast ? 'end' : ''];
    if (!part.head) return fields;
    fields.push(String(part.head.code));
    for (const [name, values] of Object.entries(part.head.headers)) {
      for (const value of [values].flat()) fields.push(name, value);
    }
    return fields;
  }

  /** The request stays first in line meanwhile, so that a snapshot taken by a hook still has it to make. */
  async serveRequest(): Promise<void> {
    const [request] = this.requests;
    if (!request) return;
    this.serving = request;
    try {
      if (API_ORIGIN.test(request.url) && !EXEC_PATH.test(request.url)) await this.askServer(request);
      else await this.askOutside(request);
    } finally {
      this.dropRequest(request.id);
      this.isMidRequest = false;
    }
    if (this.hookFailure) throw this.hookFailure.error;
  }

  save(): NetworkState {
    return { requests: [...this.requests], responses: [...this.responses], server: this.server.save() };
  }

  close(): void {
    if (!this.isClosed) this.server.close();
    this.isClosed = true;
  }

  private dropRequest(id: number): void {
    const place = this.requests.findIndex((request) => request.id === id);
    if (place >= 0) this.requests.splice(place, 1);
  }

  private askServer({ id, method, url, headers, body }: Request): Promise<void> {
    const path = url.replace(API_ORIGIN, '');
    return this.server.request({ id, method, url: path, headers: { host: API_HOST, ...headers }, body });
  }

  private async intercept(call: ApiCall): Promise<Fault | undefined> {
    const context = this.serving?.context ?? 0;
    const { wiring } = this.sight.state;
    if (call.verb === 'list' || call.verb === 'watch') wiring.noteListed(context, call.type);
    let fault: Fault | undefined;
    try {
      fault = await this.hooks.intercept?.(call, { by: byOf(context), isInformer: wiring.isInformer(context) });
    } catch (error) {
      this.hookFailure = { error };
    }
    this.isMidRequest = true;
    return this.isClosed || this.hookFailure ? { when: 'before' } : fault;
  }

  private report(call: ApiCall, outcome: ApiOutcome): void {
    const neverHappened = outcome.injected === 'before' && (this.isClosed || this.hookFailure);
    if (!this.serving || neverHappened) return;
    const { context, location } = this.serving;
    const { verb, type, namespace, name } = call;
    if (verb === 'get' && name) this.sight.noteGet(context, type, { namespace, name });
    const isInformer = this.sight.state.wiring.isInformer(context);
    try {
      this.hooks.onSighting?.({ what: 'request', by: byOf(context), isInformer, call, outcome, location });
      this.hooks.onCall?.(call, outcome);
    } catch (error) {
      this.hookFailure = { error };
    }
  }

  private async askOutside({ id, context, method, url, headers, body }: Request): Promise<void> {
    const answer = await this.hooks.outside?.(
      { method, url, headers: { ...headers }, body: body.toString() },
      byOf(context),
    );
    if (this.isClosed) return;
    this.isMidRequest = true;
    const response = answer ? encodeAnswer(answer, `${method} ${url}`) : { head: REFUSED, body: '' };
    this.responses.push({ id, ...response, isLast: true });
    this.hooks.onSighting?.({
      what: 'outside',
      by: byOf(context),
      method,
      url,
      status: response.head.code || undefined,
    });
  }
}

function encodeAnswer(answer: OutsideResponse, request: string): { head: ResponseHead; body: Buffer } {
  const { status = 200, headers = {}, body = '' } = answer;
  if (typeof answer !== 'object' || !Number.isInteger(status) || status < 200 || status > 599) {
    throw new InputError(
      `\`outside\` must answer ${request} with undefined, or with { status, headers, body } and a status from 200 to 599.`,
    );
  }
  const isBytes = ArrayBuffer.isView(body);
  const isJson = !isBytes && typeof body !== 'string';
  const bytes = Buffer.from(isJson ? JSON.stringify(body) : (body as string | Uint8Array));
  const named = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)]);
  const all = {
    ...(isJson && { 'content-type': 'application/json' }),
    ...Object.fromEntries(named),
    'content-length': String(bytes.length),
  };
  return { head: { code: status, headers: all }, body: bytes };
}
