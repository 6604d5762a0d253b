import { Module } from '@nestjs/common';
import { DivergencesModule } from '../divergences/divergences.module.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { RunsModule } from '../runs/runs.module.js';
import { Investigations } from './investigations.js';
import { TracesController } from './traces.controller.js';

@Module({
  imports: [DivergencesModule, ReconcilersModule, RunsModule],
  controllers: [TracesController],
  providers: [Investigations],
})
export class TracesModule {}
