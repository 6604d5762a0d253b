import { cpSync, rmSync } from 'node:fs';
import { DataSource } from 'typeorm';
import { migrations } from '../../../dist/migrations/index.js';
import { answers, expectHistories, released, storedPartOf } from '../../released/support.js';
import { describeChecks } from '../../server/checks-suite.js';
import { connect } from '../../server/database.js';
import { describeLife } from '../../server/life-suite.js';
import { scratchFolder } from '../../support/cli.js';
import { startPostgres } from '../../support/postgres.js';
import { startServer } from '../../support/server.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
const databaseEnv = () => ({ RELIST_DATABASE_URL: postgres.createDatabase() });
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

describe("a divergence's life", () => describeLife(databaseEnv));
describe('checks', () => describeChecks(databaseEnv));

/** In the order of their references. */
const RELEASED_TABLES = ['logs', 'log_segments', 'log_blocks', 'runs', 'divergences', 'schedules'];

/** Gives a database the release's schema, and the rows that the release stored in SQLite. */
async function fillAsReleased(url: string, dataFolder: string) {
  const from = await connect(dataFolder);
  const to = await new DataSource({ type: 'postgres', url, migrations: migrations.slice(0, 2) }).initialize();
  await to.runMigrations();
  for (const table of RELEASED_TABLES)
    for (const row of await from.query(`SELECT * FROM ${table}`)) {
      const columns = Object.keys(row).map((column) => `"${column}"`);
      const places = columns.map((_, index) => `$${index + 1}`);
      await to.query(`INSERT INTO ${table} (${columns.join()}) VALUES (${places.join()})`, Object.values(row));
    }
  await Promise.all([from.destroy(), to.destroy()]);
}

test('a database of the release opens with every log, run, divergence, mute, note and schedule', async () => {
  const copy = scratchFolder();
  cpSync(released('database'), copy, { recursive: true });
  const env = databaseEnv();
  await fillAsReleased(env.RELIST_DATABASE_URL, copy);
  const server = await startServer({ env, args: ['--reconcilers', released('reconcilers')] });
  try {
    for (const { path, body } of answers)
      expect(await server.get(path)).toMatchObject({ status: 200, body: storedPartOf(path, body) });
    await expectHistories(server);
  } finally {
    await server.stop();
    rmSync(copy, { recursive: true });
  }
});
