import { Module } from '@nestjs/common';
import { HealthController } from './health/health.controller.js';
import { LogsModule } from './logs/logs.module.js';
import { WebModule } from './web/web.module.js';

@Module({
  imports: [LogsModule, WebModule],
  controllers: [HealthController],
})
export class AppModule {}
