import { Module } from '@nestjs/common';
import { LogsModule } from '../logs/logs.module.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { RunsModule } from '../runs/runs.module.js';
import { Scheduler } from './scheduler.js';
import { SchedulesController } from './schedules.controller.js';
import { SchedulesService } from './schedules.service.js';

@Module({
  imports: [LogsModule, ReconcilersModule, RunsModule],
  controllers: [SchedulesController],
  providers: [SchedulesService, Scheduler],
})
export class SchedulesModule {}
