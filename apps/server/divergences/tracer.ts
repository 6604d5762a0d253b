import { Injectable } from '@nestjs/common';
import { InputError } from '#limits';
import { type ReconcilerModule, type Reproduction, reproduce } from '#replay';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import type { Run, TraceQuestion } from '../runs/run.entity.js';
import type { DivergenceView, RunProgress, TracedVersion, TraceSummary } from '../views.js';
import { DivergencesService } from './divergences.service.js';
import { judge, type Judgement } from './presence.js';
import { type Passed, Resolution } from './resolution.js';
import { DivergenceRepository } from './store/divergence.repository.js';
import { SightingRepository } from './store/sighting.repository.js';

export type Story = Omit<TraceSummary, 'resolved'>;

interface Control {
  signal: AbortSignal;
  onProgress(progress: RunProgress): void;
}

/** An unknown version neither ends a stretch of versions that have the divergence, nor begins one. */
function storyOf(versions: TracedVersion[]): Story {
  const last = versions.findLastIndex(({ presence }) => presence === 'present');
  if (last < 0) return { versions, introduced: null, fixedIn: null };
  const lacking = versions.slice(0, last).findLastIndex(({ presence }) => presence === 'absent');
  const first = versions.findIndex(({ presence }, index) => index > lacking && presence === 'present');
  const names = versions.map(({ reconciler }) => reconciler);
  return {
    versions,
    introduced: { in: names[first] as string, after: names[lacking] ?? null, unknown: names.slice(lacking + 1, first) },
    fixedIn: versions.slice(last).find(({ presence }) => presence === 'absent')?.reconciler ?? null,
  };
}

/** Runs a divergence's reproduction through one version after another. */
@Injectable()
export class Tracer {
  constructor(
    private readonly views: DivergencesService,
    private readonly divergences: DivergenceRepository,
    private readonly sightings: SightingRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly resolution: Resolution,
  ) {}

  async trace(run: Run, question: TraceQuestion, control: Control): Promise<{ story: Story; passed?: Passed }> {
    const { signal, onProgress } = control;
    const divergence = await this.views.get(question.divergenceId, question.replayId);
    const total = run.reconcilers.length;
    const versions: TracedVersion[] = [];
    for (const reconciler of run.reconcilers) {
      onProgress({ phase: 'exploring', done: versions.length, total });
      versions.push({ reconciler, ...(await this.judgeVersion(divergence, reconciler, run, signal)) });
    }
    onProgress({ phase: 'exploring', done: total, total });
    const [fix] = versions;
    const isFixed = question.isFixCheck && fix?.presence === 'absent';
    const passed = isFixed ? await this.resolutionOf(divergence, fix.reconciler, run, signal) : undefined;
    return { story: storyOf(versions), passed };
  }

  private async judgeVersion(
    divergence: DivergenceView,
    reference: string,
    run: Run,
    signal: AbortSignal,
  ): Promise<Judgement> {
    try {
      return await this.judgeModule(divergence, await this.reconcilers.load(reference), run, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof InputError)) throw error;
      return { presence: 'unknown', reason: error.message };
    }
  }

  private async judgeModule(
    divergence: DivergenceView,
    module: ReconcilerModule,
    { options: { allowNetwork } }: Run,
    signal: AbortSignal,
  ): Promise<Judgement> {
    const { id, kind, cause } = divergence;
    const report = await reproduce(divergence.reproduction as Reproduction, module, { signal, allowNetwork });
    const judgement = judge(divergence, report);
    if (judgement.presence !== 'absent') return judgement;
    if (kind === 'invariant' && !Object.hasOwn(report.coverage?.invariants ?? {}, cause))
      return { presence: 'unknown', reason: `It has no invariant ${cause}, so nothing checked that.` };
    if (await this.sightings.isShownBy(id, report.reconciler))
      return { presence: 'unknown', reason: 'It passes this reproduction, but has shown the divergence in a run.' };
    return judgement;
  }

  /** The sighting that was traced need not be the leading one, whose reproduction decides. */
  private async resolutionOf(
    { id }: DivergenceView,
    reference: string,
    run: Run,
    signal: AbortSignal,
  ): Promise<Passed | undefined> {
    const row = await this.divergences.whole(id);
    // A version that leaves a stale state alone has not mended it.
    if (!row || row.kind === 'recorded-drift') return undefined;
    const module = await this.reconcilers.load(reference);
    const grounds = await this.resolution.passes(row, run, module, signal);
    return grounds && { id, timesSeen: row.timesSeen, version: module.version, ...grounds };
  }
}
