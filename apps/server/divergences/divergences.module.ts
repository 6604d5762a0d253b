import { Module } from '@nestjs/common';
import { LogsModule } from '../logs/logs.module.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { DivergencesController } from './divergences.controller.js';
import { DivergencesService } from './divergences.service.js';
import { Life } from './life.js';
import { Muting } from './muting.js';
import { Resolution } from './resolution.js';
import { Tracer } from './tracer.js';

@Module({
  imports: [LogsModule, ReconcilersModule, WebhooksModule],
  controllers: [DivergencesController],
  providers: [DivergencesService, Life, Muting, Resolution, Tracer],
  exports: [DivergencesService, Life, Resolution, Tracer],
})
export class DivergencesModule {}
