import { InputError } from '#limits';
import { copyMemory } from '#runtime';
import type { OutsideRequest, OutsideResponse } from '#sdk';
import { messageOf, type Invocation, type World } from '#trial';
import { API_HOST } from '#wasm';
import type { Operator } from './operator.js';

export interface SavedOutside {
  memory: Map<unknown, unknown>;
  handedOut: ReadonlySet<string>;
}

/** The services beyond the cluster, as the module's `outside` plays them. */
export class OutsideServices {
  private readonly memory: Map<unknown, unknown>;
  private readonly handedOut: Set<string>;

  constructor(
    private readonly operator: Operator,
    private readonly world: World,
    saved?: SavedOutside,
  ) {
    this.memory = copyMemory(saved?.memory) ?? new Map();
    this.handedOut = new Set(saved?.handedOut);
    world.seen.handedOut = this.handedOut;
  }

  save(): SavedOutside {
    return { memory: copyMemory(this.memory), handedOut: new Set(this.handedOut) };
  }

  /** Nothing means that the connection is refused. */
  async answer(request: OutsideRequest, caller: Invocation): Promise<OutsideResponse | undefined> {
    const { world } = this;
    const response = await this.ask(request, caller);
    const { origin, hostname, pathname } = new URL(request.url);
    const outcome = response ? `gets ${response.status ?? 200}` : 'is refused';
    world.trace?.push(`  ${request.method} ${origin}${pathname} ${outcome}`);
    const what = hostname === API_HOST ? 'ran a command in a Pod' : `called ${origin}`;
    if (!response && world.setup.recordsMoments)
      world.warn(`The operator ${what}, and was refused. If it needs an answer, give one in \`outside\`.`);
    if (response && (response.status ?? 200) < 300) this.noteHandedOut(request, response);
    return response;
  }

  private noteHandedOut({ method, url, body }: OutsideRequest, response: OutsideResponse): void {
    if (method === 'GET') return;
    const segments = new URL(url).pathname.split('/');
    if (method === 'DELETE') return void this.handedOut.delete(segments.at(-1)!);
    const isEcho = (value: string): boolean => segments.includes(value) || body.includes(value);
    for (const value of scalarsIn(response.body)) if (!isEcho(value)) this.handedOut.add(value);
  }

  private async ask(request: OutsideRequest, caller: Invocation): Promise<OutsideResponse | undefined> {
    const { world, memory } = this;
    const { monitor } = world.setup.session;
    monitor?.enter(caller);
    try {
      return await this.operator.module.outside?.(request, { memory, now: () => new Date(world.nowMs) });
    } catch (error) {
      throw new InputError(`\`outside\` threw when asked to ${request.method} ${request.url}: ${messageOf(error)}.`);
    } finally {
      monitor?.leave();
    }
  }
}

function scalarsIn(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  const isContainer = typeof value === 'object' && value !== null && !ArrayBuffer.isView(value);
  return isContainer ? Object.values(value).flatMap(scalarsIn) : [];
}
