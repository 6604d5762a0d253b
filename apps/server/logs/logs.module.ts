import { Module, type OnApplicationBootstrap } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Database } from '../database/database.js';
import { ReconcilersModule } from '../reconcilers/reconcilers.module.js';
import { EventsController } from './events.controller.js';
import { ExamplesController } from './examples.controller.js';
import { KubernetesEventsService } from './kubernetes-events.service.js';
import { LogsController } from './logs.controller.js';
import { LogsService } from './logs.service.js';
import { LogReaders } from './reading/log-readers.js';
import { KeyRepository } from './store/key.repository.js';
import { KubernetesEventRepository } from './store/kubernetes-event.repository.js';
import { LogRepository } from './store/log.repository.js';
import { SegmentRepository } from './store/segment.repository.js';
import { Sweeper } from './store/sweeper.js';
import { SuitedReconcilers } from './suited-reconcilers.js';
import { UploadsService } from './uploads.service.js';
import { LogWriter } from './writing/log-writer.js';
import { WriterPool } from './writing/writer-pool.js';

@Module({
  imports: [ReconcilersModule],
  controllers: [LogsController, EventsController, ExamplesController],
  providers: [
    LogsService,
    KubernetesEventsService,
    UploadsService,
    SuitedReconcilers,
    LogReaders,
    LogWriter,
    WriterPool,
    LogRepository,
    SegmentRepository,
    KeyRepository,
    KubernetesEventRepository,
    Sweeper,
  ],
  exports: [LogsService, LogRepository, LogReaders, LogWriter],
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
