import { Injectable } from '@nestjs/common';
import type { ReconcilerModule } from '#replay';
import { countSetting } from '../background/settings.js';
import { ServerConfig } from '../config.js';
import { Resolution } from '../divergences/resolution.js';
import { Tracer } from '../divergences/tracer.js';
import { LogsService } from '../logs/logs.service.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import type { RunProgress } from '../views.js';
import { TrialDispatcher } from '../workers/trial-dispatcher.js';
import { coordinate } from './coordination/coordinate.js';
import { RunResults } from './run-results.js';
import type { ClaimedRun } from './run.repository.js';

/** Takes one run from its start to its stored result. The trials themselves run in child processes or in workers. */
@Injectable()
export class RunWork {
  private readonly threads?: number;

  constructor(
    config: ServerConfig,
    private readonly results: RunResults,
    private readonly logs: LogsService,
    private readonly reconcilers: ReconcilersService,
    private readonly resolution: Resolution,
    private readonly tracer: Tracer,
    private readonly dispatcher: TrialDispatcher,
  ) {
    this.threads = countSetting(config, 'RELIST_THREADS');
  }

  async perform(run: ClaimedRun, signal: AbortSignal, onProgress: (progress: RunProgress) => void): Promise<void> {
    onProgress({ phase: 'loading', done: 0, total: 1 });
    if (run.question) {
      const { story, passed } = await this.tracer.trace(run, run.question, { signal, onProgress });
      return this.results.storeTrace(run, story, passed);
    }
    const modules: ReconcilerModule[] = [];
    for (const reference of run.reconcilers) modules.push(await this.reconcilers.load(reference));
    const source = await this.logs.historySource(run.logId!, run.logRevision!);
    signal.throwIfAborted();
    const task = { modules, options: run.options, threads: this.threads };
    const distribute = this.dispatcher.distributor(signal);
    const result = await coordinate(task, source, { signal, onProgress, distribute });
    if ('versions' in result) return this.results.storeComparison(run, result);
    await this.results.storeReplay(run, result, await this.resolution.passed(run, modules[0], result, signal));
  }
}
