import { Module } from '@nestjs/common';
import { Resolution } from '../divergences/resolution.js';
import { LogsModule } from '../logs/logs.module.js';
import { MetricsModule } from '../metrics/metrics.module.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { TrialDispatcher } from '../workers/trial-dispatcher.js';
import { RunExecutor } from './run-executor.js';
import { RunQueue } from './run-queue.js';
import { RunResults } from './run-results.js';
import { RunSignals } from './run-signals.js';
import { RunsService } from './runs.service.js';

/** The queue that replays, comparisons and schedules share. */
@Module({
  imports: [LogsModule, MetricsModule, ReconcilersModule, WebhooksModule],
  providers: [RunsService, RunSignals, RunQueue, RunResults, RunExecutor, Resolution, TrialDispatcher],
  exports: [RunsService, RunSignals, RunResults],
})
export class RunsModule {}
