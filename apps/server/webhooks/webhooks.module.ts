import { Module } from '@nestjs/common';
import { MetricsModule } from '../metrics/metrics.module.js';
import { WebhookSender } from './webhook-sender.js';
import { WebhookSettings } from './webhook-settings.js';
import { WebhooksService } from './webhooks.service.js';

@Module({
  imports: [MetricsModule],
  providers: [WebhookSettings, WebhookSender, WebhooksService],
  exports: [WebhooksService, WebhookSettings],
})
export class WebhooksModule {}
