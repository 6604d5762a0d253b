import { Module } from '@nestjs/common';
import { RunsModule } from '../runs/runs.module.js';
import { ReplaysController } from './replays.controller.js';

@Module({ imports: [RunsModule], controllers: [ReplaysController] })
export class ReplaysModule {}
