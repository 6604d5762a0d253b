import { InputError } from '#limits';
import { copyMemory } from '#runtime';
import type { OutsideRequest, OutsideResponse } from '#sdk';
import { messageOf, type Invocation, type World } from '#trial';
import { API_HOST } from '#wasm';
import type { Operator } from './operator.js';

/** The services beyond the cluster, as the module's `outside` plays them. */
export class OutsideServices {
  private readonly memory: Map<unknown, unknown>;

  constructor(
    private readonly operator: Operator,
    private readonly world: World,
    saved?: Map<unknown, unknown>,
  ) {
    this.memory = copyMemory(saved) ?? new Map();
  }

  save(): Map<unknown, unknown> {
    return copyMemory(this.memory);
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
    return response;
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
