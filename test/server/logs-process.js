// Calls the logs' services as another server does, without HTTP. A test sends it `[method, ...args]` and awaits the answer.
import { NestFactory } from '@nestjs/core';
import { ServerConfig } from '../../dist/apps/server/config.js';
import { CoreModule } from '../../dist/apps/server/core.module.js';
import { Database } from '../../dist/apps/server/database/database.js';
import { ServiceLog } from '../../dist/apps/server/logger.js';
import { LogsModule } from '../../dist/apps/server/logs/logs.module.js';
import { LogsService } from '../../dist/apps/server/logs/logs.service.js';
import { LogWriter } from '../../dist/apps/server/logs/writing/log-writer.js';

const config = new ServerConfig();
const core = CoreModule.of(config, await Database.open(config), new ServiceLog('warn'));
const app = await NestFactory.createApplicationContext({ module: LogsModule, imports: [core] }, { logger: false });
const logs = app.get(LogsService);
const sources = [];

const methods = {
  trim: (id, before) => app.get(LogWriter).trim(id, before),
  open: async (id, revision) => sources.push(await logs.historySource(id, revision)) - 1,
  events: async (source) => sources[source].events(await sources[source].kinds()),
};

process.on('message', ([method, ...args]) =>
  methods[method](...args).then(
    (result) => process.send({ result }),
    (error) => process.send({ error: error.message }),
  ),
);
process.on('disconnect', () => process.exit());
process.send({});
