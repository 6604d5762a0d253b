import type { MigrationInterface, QueryRunner } from 'typeorm';

export class CreationKeys1760000170000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE logs ADD COLUMN "creationKey" text');
    await runner.query('CREATE UNIQUE INDEX logs_by_creation_key ON logs ("creationKey")');
    await runner.query('CREATE INDEX logs_by_name ON logs (name, "createdAt")');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP INDEX logs_by_name');
    await runner.query('DROP INDEX logs_by_creation_key');
    await runner.query('ALTER TABLE logs DROP COLUMN "creationKey"');
  }
}
