import { Module } from '@nestjs/common';
import { DivergencesModule } from '../divergences/divergences.module.js';
import { LogsModule } from '../logs/logs.module.js';
import { MetricsModule } from '../metrics/metrics.module.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { TrialDispatcher } from '../workers/trial-dispatcher.js';
import { RunExecutor } from './run-executor.js';
import { RunResults } from './run-results.js';
import { RunSignals } from './run-signals.js';
import { RunViews } from './run-views.js';
import { RunWork } from './run-work.js';
import { RunsService } from './runs.service.js';

/** The queue that replays, comparisons, traces and schedules share. */
@Module({
  imports: [DivergencesModule, LogsModule, MetricsModule, ReconcilersModule, WebhooksModule],
  providers: [RunsService, RunViews, RunSignals, RunResults, RunExecutor, RunWork, TrialDispatcher],
  exports: [RunsService, RunViews, RunSignals, RunResults],
})
export class RunsModule {}
