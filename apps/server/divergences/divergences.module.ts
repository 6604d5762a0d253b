import { Module } from '@nestjs/common';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { DivergencesController } from './divergences.controller.js';
import { DivergencesService } from './divergences.service.js';

@Module({ imports: [ReconcilersModule], controllers: [DivergencesController], providers: [DivergencesService] })
export class DivergencesModule {}
