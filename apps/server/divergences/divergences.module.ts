import { Module } from '@nestjs/common';
import { DivergencesController } from './divergences.controller.js';
import { DivergencesService } from './divergences.service.js';

@Module({ controllers: [DivergencesController], providers: [DivergencesService] })
export class DivergencesModule {}
