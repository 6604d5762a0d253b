import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A log that is already stored gets its keys at its next append. */
export class LogKeys1760000180000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const bytes = runner.connection.options.type === 'postgres' ? 'bytea' : 'blob';
    await runner.query('ALTER TABLE logs ADD COLUMN "hasKeys" boolean NOT NULL DEFAULT false');
    await runner.query(`CREATE TABLE log_keys (
      "logId" text NOT NULL REFERENCES logs (id),
      number integer NOT NULL,
      entries ${bytes} NOT NULL,
      PRIMARY KEY ("logId", number))`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE log_keys');
    await runner.query('ALTER TABLE logs DROP COLUMN "hasKeys"');
  }
}
