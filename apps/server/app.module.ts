import { Module } from '@nestjs/common';
import { HealthController } from './health/health.controller.js';
import { WebModule } from './web/web.module.js';

@Module({
  imports: [WebModule],
  controllers: [HealthController],
})
export class AppModule {}
