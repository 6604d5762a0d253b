import { Module } from '@nestjs/common';
import { RunsModule } from '../runs/runs.module.js';
import { ComparisonsController } from './comparisons.controller.js';

@Module({ imports: [RunsModule], controllers: [ComparisonsController] })
export class ComparisonsModule {}
