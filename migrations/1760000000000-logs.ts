import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Logs1760000000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const bytes = runner.connection.options.type === 'postgres' ? 'bytea' : 'blob';
    await runner.query(`CREATE TABLE logs (
      id text PRIMARY KEY,
      name text NOT NULL,
      live boolean NOT NULL,
      "keepSecrets" boolean NOT NULL,
      "createdAt" text NOT NULL,
      "updatedAt" text NOT NULL,
      revision bigint NOT NULL,
      records bigint NOT NULL,
      generation integer NOT NULL,
      version bigint NOT NULL,
      "trimmedBefore" text,
      tally text NOT NULL,
      summary text NOT NULL,
      "summaryVersion" bigint NOT NULL)`);
    await runner.query('CREATE INDEX logs_by_age ON logs ("createdAt", id)');
    await runner.query(`CREATE TABLE log_segments (
      id text PRIMARY KEY,
      discarded boolean NOT NULL,
      "logId" text REFERENCES logs (id),
      revision bigint NOT NULL,
      records bigint NOT NULL,
      "addedIn" integer NOT NULL,
      "retiredIn" integer,
      "expiresAt" text)`);
    await runner.query('CREATE INDEX log_segments_by_expiry ON log_segments ("expiresAt")');
    await runner.query('CREATE INDEX log_segments_by_log ON log_segments ("logId", revision)');
    await runner.query(`CREATE TABLE log_blocks (
      "segmentId" text NOT NULL REFERENCES log_segments (id),
      number integer NOT NULL,
      heads ${bytes} NOT NULL,
      bodies ${bytes} NOT NULL,
      PRIMARY KEY ("segmentId", number))`);
    await runner.query('CREATE TABLE settings (name text PRIMARY KEY, value text NOT NULL)');
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const table of ['settings', 'log_blocks', 'log_segments', 'logs']) await runner.query(`DROP TABLE ${table}`);
  }
}
