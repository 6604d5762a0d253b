import { randomUUID } from 'node:crypto';
import { sameKind, type HistorySource } from '#events';
import { groupKind, type KubeObject, type ObjectRef } from '#kube';
import { InputError } from '#limits';
import { isEventKind, isLock, PERTURBATIONS } from '#trial';
import type { ReconcilerModule } from './modules/catalog.js';
import type { ReplayOptions } from './options.js';
import { buildScenario, type Scenario } from './scenario.js';
import type { ReplayJob, Survey } from './workers/tasks.js';

export const DEFAULT_SEED = 1;
const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** The part of a log that a replay needs. It grows as the reconciler is seen to reach further. */
export class Scope {
  /** The recorded controller, where nobody named it and only one actor does the reconciler's work. */
  detectedActor: string | undefined;
  private readonly kinds: Set<string>;
  private readonly namespaces: Set<string> | undefined;
  /** The same writes are dropped for every version, whichever of them names the actor. */
  private readonly namedActors: string[];

  private constructor(
    readonly source: HistorySource,
    private readonly logKinds: readonly string[],
    modules: readonly ReconcilerModule[],
    readonly options: ReplayOptions,
    private readonly definitions: KubeObject[] | undefined,
  ) {
    const types = [...modules.flatMap(({ kinds }) => kinds), ...(options.invariants ?? []).map((rule) => rule.for)];
    this.kinds = new Set(['Namespace', ...(definitions ? [] : [CRD]), ...types.map(groupKind)]);
    this.namespaces = options.namespace?.length ? new Set(options.namespace) : undefined;
    this.namedActors = [...modules.flatMap(({ actor }) => actor), ...(options.actor ?? [])];
  }

  static async of(source: HistorySource, modules: readonly ReconcilerModule[], options: ReplayOptions): Promise<Scope> {
    if (options.from && options.to && Date.parse(options.from) > Date.parse(options.to))
      throw new InputError('`from` is later than `to`.');
    // A program needs its kinds from the very start, so the log's CRDs are installed and not replayed.
    const definitions = modules.some(({ program }) => program)
      ? await (await import('#programs')).definitionsOf(source)
      : undefined;
    return new Scope(source, await source.kinds(), modules, options, definitions);
  }

  mentions(kind: string): boolean {
    return this.logKinds.some((logged) => sameKind(logged, kind));
  }

  /** True if a task reached a kind that the log has and the job lacks, so that its results are void. */
  widen(used: readonly string[]): boolean {
    const kinds = used.filter((kind) => kind !== CRD && !this.kinds.has(kind) && this.mentions(kind));
    for (const kind of kinds) this.kinds.add(kind);
    return kinds.length > 0;
  }

  /** True if the baseline reached other namespaces, or showed who the recorded controller is. */
  follow({ namespaces, rivals }: Survey, { scenario }: ReplayJob): boolean {
    const others = namespaces.filter((namespace) => this.namespaces?.has(namespace) === false);
    for (const namespace of others) this.namespaces?.add(namespace);
    if (others.length > 0) return true;
    if (rivals.length !== 1 || this.detectedActor || scenario.skipped['own-write']) return false;
    this.detectedActor = rivals[0];
    return true;
  }

  async job(modules: readonly ReconcilerModule[]): Promise<ReplayJob> {
    const {
      invariants = [],
      seed = DEFAULT_SEED,
      perturb = PERTURBATIONS,
      drift,
      namespace,
      allowNetwork,
      expect,
      standIns,
    } = this.options;
    const scenario = await this.scenarioOf([...this.kinds]);
    if (!drift && scenario.recordedWrites.length === 0) scenario.recorded = [];
    return {
      id: randomUUID(),
      modules: modules.map(codeOf),
      scenario,
      definitions: this.definitions,
      invariants,
      expect,
      standIns,
      seed,
      perturbations: PERTURBATIONS.filter((name) => perturb.includes(name)),
      namespaces: namespace?.length ? namespace : undefined,
      allowNetwork,
    };
  }

  /** What the recorded controller made of the kinds that the reconciler never used; of the first such kind. */
  async creationsOutOfScope(): Promise<ObjectRef[]> {
    if (this.namedActors.length === 0) return [];
    for (const kind of await this.source.kinds(this.namedActors)) {
      if (kind === CRD || isEventKind(kind) || isLock(kind) || [...this.kinds].some((loaded) => sameKind(kind, loaded)))
        continue;
      const { recordedCreations } = await this.scenarioOf([kind]);
      if (recordedCreations.length > 0) return recordedCreations.map(({ ref }) => ref);
    }
    return [];
  }

  private async scenarioOf(kinds: string[]): Promise<Scenario> {
    const { from, to } = this.options;
    const history = await this.source.events(kinds);
    const isTimeless = history.length > 0 && !history.some(({ time }) => time);
    if ((from ?? to) && isTimeless && kinds.length > 1 && history.some(({ ref }) => ref.kind !== 'Namespace'))
      throw new InputError('`from` and `to` need a log with times, such as an audit log. This one has none.');
    const actors = [...this.namedActors, ...(this.detectedActor ? [this.detectedActor] : [])];
    return buildScenario(history, { actors, from, to, namespace: this.namespaces && [...this.namespaces] });
  }
}

export function codeOf({ name, version, digest, code, path, program }: ReconcilerModule): ReplayJob['modules'][number] {
  return program ? { name, version, digest, code, path, program } : { name, version, digest, code };
}
