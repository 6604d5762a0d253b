import { describeChecks } from '../../server/checks-suite.js';
import { describeLife } from '../../server/life-suite.js';
import { startPostgres } from '../../support/postgres.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
const databaseEnv = () => ({ RELIST_DATABASE_URL: postgres.createDatabase() });
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

describe("a divergence's life", () => describeLife(databaseEnv));
describe('checks', () => describeChecks(databaseEnv));
