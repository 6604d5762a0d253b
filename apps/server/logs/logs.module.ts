import { Module, type OnApplicationBootstrap } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Database } from '../database/database.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { EventsController } from './events.controller.js';
import { EventsService } from './events.service.js';
import { ExamplesController } from './examples.controller.js';
import { LogWriter } from './log-writer.js';
import { LogsController } from './logs.controller.js';
import { LogsService } from './logs.service.js';
import { KubernetesEventRows } from './store/kubernetes-event-rows.js';
import { LogRows } from './store/log-rows.js';
import { Segments } from './store/segments.js';
import { Sweeper } from './store/sweeper.js';
import { SuitedReconcilers } from './suited-reconcilers.js';
import { LogThreads } from './thread/pool.js';
import { UploadsService } from './uploads.service.js';

@Module({
  imports: [ReconcilersModule],
  controllers: [LogsController, EventsController, ExamplesController],
  providers: [
    LogsService,
    EventsService,
    UploadsService,
    LogWriter,
    LogRows,
    KubernetesEventRows,
    Segments,
    Sweeper,
    LogThreads,
    SuitedReconcilers,
  ],
  exports: [LogsService],
})
export class LogsModule implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly http: HttpAdapterHost,
    private readonly sweeper: Sweeper,
  ) {}

  /** SQLite has one server, so uploads in progress died with the last one. On PostgreSQL they may be another's. */
  async onApplicationBootstrap(): Promise<void> {
    if (this.database.dialect === 'sqlite' && this.http.httpAdapter) await this.sweeper.abandon();
    else void this.sweeper.sweep();
  }
}
