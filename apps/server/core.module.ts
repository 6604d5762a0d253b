import { type DynamicModule, Module } from '@nestjs/common';
import { ServerConfig } from './config.js';
import { Database } from './database/database.js';
import { ServiceLog } from './logger.js';

/** What every module may inject. Whoever opened the database closes it, after the application. */
@Module({})
export class CoreModule {
  static of(config: ServerConfig, database: Database, log: ServiceLog): DynamicModule {
    const providers = [
      { provide: ServerConfig, useValue: config },
      { provide: Database, useValue: database },
      { provide: ServiceLog, useValue: log },
    ];
    return { module: CoreModule, global: true, providers, exports: providers };
  }
}
