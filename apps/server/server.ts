import 'reflect-metadata';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createSecureContext } from 'node:tls';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { InputError, limits } from '#limits';
import { AppModule } from './app.module.js';
import { isLoopback, type ServerConfig } from './config.js';
import { CoreModule } from './core.module.js';
import { Database } from './database/database.js';
import { accessRules, checkTokenSettings, UPLOAD_PATHS } from './http/access.js';
import { serveOpenApi } from './http/openapi.js';
import { ProblemFilter } from './http/problem.js';
import { requestLog } from './http/request-log.js';
import { refuseNul, validationPipe } from './http/validation.js';
import { ServiceLog } from './logger.js';

export interface RunningServer {
  url: string;
  close(): Promise<void>;
}

const KEEP_ALIVE_MS = 120_000;
const IDLE_SOCKET_MS = 15 * 60_000;

function readTls({ tls }: ServerConfig): { cert: Buffer; key: Buffer } | undefined {
  if (!tls) return undefined;
  try {
    const pair = { cert: readFileSync(tls.certFile), key: readFileSync(tls.keyFile) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new InputError(`Cannot use --tls-cert and --tls-key: ${(error as Error).message}.`);
  }
}

function configureHttp(app: NestExpressApplication, config: ServerConfig, log: ServiceLog): void {
  app.disable('x-powered-by');
  app.use(requestLog(log), accessRules(config));
  // Any content type, since `curl -d` calls JSON a form. The Origin check is what keeps other sites' forms out.
  const isJson = (request: IncomingMessage): boolean => !UPLOAD_PATHS.test(request.url ?? '');
  app.useBodyParser('json', { type: isJson, limit: '1mb', reviver: refuseNul });
  app.useGlobalPipes(validationPipe());
  app.useGlobalFilters(new ProblemFilter(log));
  serveOpenApi(app);
  // An upload of many gigabytes outlasts Node's five minutes for a request, so only silence ends one.
  app.getHttpServer().requestTimeout = 0;
  // Longer than the 90 s for which Go keeps a connection, so that kube-apiserver never posts into one that is closing.
  app.getHttpServer().keepAliveTimeout = KEEP_ALIVE_MS;
  app.getHttpServer().setTimeout(IDLE_SOCKET_MS);
}

async function listen(app: NestExpressApplication, { host, port, tls }: ServerConfig): Promise<string> {
  await app.init();
  const server = app.getHttpServer();
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve)).catch(
    (error: NodeJS.ErrnoException) => {
      const reason = error.code === 'EADDRINUSE' ? 'it is in use. Choose another with --port' : error.message;
      throw new InputError(`Cannot listen on ${host} port ${port}: ${reason}.`);
    },
  );
  const name = host.includes(':') ? `[${host}]` : host;
  return `${tls ? 'https' : 'http'}://${name}:${(server.address() as AddressInfo).port}`;
}

export async function startServer(config: ServerConfig): Promise<RunningServer> {
  if (!isLoopback(config.host) && !config.token)
    throw new InputError(`Set RELIST_TOKEN to listen on ${config.host}: logs hold a cluster's objects.`);
  checkTokenSettings(config);
  // A bad limit should stop the start, rather than fail a request later.
  for (const limit of Object.values(limits)) limit();
  const httpsOptions = readTls(config);
  const log = new ServiceLog(config.logLevel);
  const database = await Database.open(config);
  let app: NestExpressApplication | undefined;
  const close = async (): Promise<void> => {
    await app?.close();
    await database.close();
  };
  try {
    app = await NestFactory.create<NestExpressApplication>(
      { module: AppModule, imports: [CoreModule.of(config, database, log)] },
      { logger: log.forNest(), bodyParser: false, abortOnError: false, forceCloseConnections: true, httpsOptions },
    );
    configureHttp(app, config, log);
    const url = await listen(app, config);
    log.info('listening', { url, database: database.dialect });
    return { url, close };
  } catch (error) {
    await close();
    throw error;
  }
}
