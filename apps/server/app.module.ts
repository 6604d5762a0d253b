import { Module } from '@nestjs/common';
import { ComparisonsModule } from './comparisons/comparisons.module.js';
import { RepositoriesModule } from './database/repositories.module.js';
import { DivergencesModule } from './divergences/divergences.module.js';
import { HealthController } from './health/health.controller.js';
import { LogsModule } from './logs/logs.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { ReconcilersModule } from './reconcilers/reconcilers.module.js';
import { ReplaysModule } from './replays/replays.module.js';
import { RetentionModule } from './retention/retention.module.js';
import { SchedulesModule } from './schedules/schedules.module.js';
import { TracesModule } from './traces/traces.module.js';
import { UsageModule } from './usage/usage.module.js';
import { WebModule } from './web/web.module.js';

@Module({
  imports: [
    RepositoriesModule,
    LogsModule,
    UsageModule,
    ReconcilersModule,
    ReplaysModule,
    ComparisonsModule,
    DivergencesModule,
    TracesModule,
    SchedulesModule,
    MetricsModule,
    RetentionModule,
    WebModule,
  ],
  controllers: [HealthController],
})
export class AppModule {}
