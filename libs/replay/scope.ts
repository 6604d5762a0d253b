import { randomUUID } from 'node:crypto';
import { sameKind, type HistorySource } from '#events';
import { groupKind } from '#kube';
import { InputError } from '#limits';
import { PERTURBATIONS } from '#runtime';
import type { ReconcilerModule } from './modules/catalog.js';
import type { ReplayOptions } from './options.js';
import { buildScenario } from './scenario/scenario.js';
import type { Learned, ReplayJob } from './workers/tasks.js';

export const DEFAULT_SEED = 1;
const ALWAYS_LOADED = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'];

/** The part of a log that a replay needs. It grows as the reconciler is seen to reach further. */
export class Scope {
  private readonly kinds: Set<string>;
  private readonly namespaces: Set<string> | undefined;

  private constructor(
    private readonly source: HistorySource,
    private readonly logKinds: readonly string[],
    modules: readonly ReconcilerModule[],
    private readonly options: ReplayOptions,
  ) {
    const types = [...modules.flatMap(({ kinds }) => kinds), ...(options.invariants ?? []).map((rule) => rule.for)];
    this.kinds = new Set([...ALWAYS_LOADED, ...types.map(groupKind)]);
    this.namespaces = options.namespace?.length ? new Set(options.namespace) : undefined;
  }

  static async of(source: HistorySource, modules: readonly ReconcilerModule[], options: ReplayOptions): Promise<Scope> {
    if (options.from && options.to && Date.parse(options.from) > Date.parse(options.to))
      throw new InputError('`from` is later than `to`.');
    return new Scope(source, await source.kinds(), modules, options);
  }

  /** What went wrong in reading the log. */
  get logWarnings(): readonly string[] {
    return (this.source as { warnings?: readonly string[] }).warnings ?? [];
  }

  mentions(kind: string): boolean {
    return this.logKinds.some((logged) => sameKind(logged, kind));
  }

  /** True if the task reached something that the log has and the job lacks, so that its results are void. */
  widen({ kinds }: Pick<Learned, 'kinds'>, namespaces: readonly string[] = []): boolean {
    const newKinds = kinds.map(([kind]) => kind).filter((kind) => !this.kinds.has(kind) && this.mentions(kind));
    const newNamespaces = namespaces.filter((namespace) => namespace && this.namespaces?.has(namespace) === false);
    for (const kind of newKinds) this.kinds.add(kind);
    for (const namespace of newNamespaces) this.namespaces!.add(namespace);
    return newKinds.length + newNamespaces.length > 0;
  }

  async job(modules: readonly ReconcilerModule[]): Promise<ReplayJob> {
    const {
      actor = [],
      from,
      to,
      invariants = [],
      seed = DEFAULT_SEED,
      perturb = PERTURBATIONS,
      drift,
      namespace,
    } = this.options;
    const history = await this.source.events([...this.kinds]);
    if ((from ?? to) && history.length > 0 && !history.some(({ time }) => time)) {
      throw new InputError('`from` and `to` need a log with times, such as an audit log. This one has none.');
    }
    const actors = [...modules.flatMap((module) => module.actor), ...actor];
    const scenario = buildScenario(history, { actors, from, to, namespace: this.namespaces && [...this.namespaces] });
    if (!drift && scenario.recordedWrites.length === 0) scenario.recorded = [];
    return {
      id: randomUUID(),
      modules: modules.map(({ name, version, digest, code }) => ({ name, version, digest, code })),
      scenario,
      invariants,
      seed,
      perturbations: PERTURBATIONS.filter((name) => perturb.includes(name)),
      namespaces: namespace?.length ? namespace : undefined,
    };
  }
}
