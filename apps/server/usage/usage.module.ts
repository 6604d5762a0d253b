import { Module } from '@nestjs/common';
import { LogsModule } from '../logs/logs.module.js';
import { UsageController } from './usage.controller.js';

@Module({ imports: [LogsModule], controllers: [UsageController] })
export class UsageModule {}
