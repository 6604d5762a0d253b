import { startPostgres } from '../../support/postgres.js';
import { startRedis, startWorker } from '../../support/redis.js';
import { startServer } from '../../support/server.js';
import { configMap, moduleFolder, replayed, uploadObjects } from '../../support/service.js';
import { describeStrain, GREEDY_MODULE, LIMITS } from './strain-suite.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let redis: Awaited<ReturnType<typeof startRedis>>;
let worker: Awaited<ReturnType<typeof startWorker>>;
const stores = async () => ({ RELIST_DATABASE_URL: postgres.createDatabase(), RELIST_REDIS_URL: redis.url });

beforeAll(async () => {
  [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  worker = await startWorker({ ...LIMITS, RELIST_REDIS_URL: redis.url, RELIST_THREADS: '2', IS_WORKER: '1' });
});
afterAll(async () => {
  for (const part of [worker, redis, postgres]) await part.stop();
});

describe('on SQLite', () => describeStrain(async () => ({})));
describe('on PostgreSQL, with Redis and a worker', () => describeStrain(stores));

test('with the default memory, an array that makes V8 abort is a crash, and so is greed in a worker', async () => {
  const modules = moduleFolder();
  modules.write('greedy.js', GREEDY_MODULE);
  const env = { ...(await stores()), RELIST_MAX_CALL_MS: '60000' };
  const server = await startServer({ args: ['--reconcilers', modules.path], env });
  try {
    const logId = await uploadObjects(server, [configMap('plain')]);
    for (const version of ['array', 'in-workers'])
      expect((await replayed(server, logId, `greedy@${version}`)).report.divergences).toMatchObject([
        { kind: 'crash', cause: 'out-of-memory', subjects: [{ name: 'plain' }] },
      ]);
    expect((await replayed(server, logId, 'scrubber')).summary.verdict).toBe('clean');
  } finally {
    await server.stop();
    modules.remove();
  }
});
