import { Module } from '@nestjs/common';
import { LogsModule } from '../logs/logs.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { Retention } from './retention.js';

@Module({ imports: [LogsModule, WebhooksModule], providers: [Retention] })
export class RetentionModule {}
