import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A summary is a cache of what the records give. Those of version 0.1.0 count deleted objects and false findings. */
export class FreshSummaries1760000150000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('UPDATE logs SET "summaryVersion" = -1');
  }

  async down(): Promise<void> {}
}
