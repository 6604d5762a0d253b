import type { MigrationInterface, QueryRunner } from 'typeorm';

export class KubernetesEvents1760000160000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE kubernetes_events (
      "logId" text NOT NULL REFERENCES logs (id),
      id text NOT NULL,
      kind text NOT NULL,
      namespace text NOT NULL,
      name text NOT NULL,
      "firstTime" text NOT NULL,
      time text NOT NULL,
      count bigint NOT NULL,
      event text NOT NULL,
      PRIMARY KEY ("logId", id))`);
    await runner.query('CREATE INDEX kubernetes_events_by_name ON kubernetes_events ("logId", name)');
    await runner.query('CREATE INDEX kubernetes_events_by_time ON kubernetes_events ("logId", time)');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE kubernetes_events');
  }
}
