import type { MigrationInterface, QueryRunner } from 'typeorm';

// No foreign keys: a report outlives its log and its schedule, and a divergence outlives its reports. Large columns
// come last, because SQLite reads through every column before the one that it wants.
const STATEMENTS = [
  `CREATE TABLE runs (
    id text PRIMARY KEY,
    type text NOT NULL,
    status text NOT NULL,
    "logId" text,
    "logName" text,
    "logRevision" bigint,
    reconcilers text NOT NULL,
    options text NOT NULL,
    "scheduleId" text,
    progress text,
    summary text,
    error text,
    claim text,
    "claimedUntil" text,
    interruptions integer NOT NULL,
    "createdAt" text NOT NULL,
    "startedAt" text,
    "finishedAt" text,
    report text)`,
  'CREATE INDEX runs_by_age ON runs (type, "createdAt", id)',
  'CREATE INDEX runs_by_status ON runs (status, interruptions, id)',
  'CREATE INDEX runs_by_log ON runs ("logId", "createdAt")',
  'CREATE INDEX runs_by_schedule ON runs ("scheduleId", "createdAt")',
  `CREATE UNIQUE INDEX runs_never_overlap ON runs ("scheduleId") WHERE status IN ('queued', 'running')`,
  `CREATE TABLE divergences (
    id text PRIMARY KEY,
    reconciler text NOT NULL,
    version text NOT NULL,
    digest text NOT NULL,
    kind text NOT NULL,
    cause text NOT NULL,
    severity text NOT NULL,
    state text NOT NULL,
    "mutedUntil" text,
    told boolean NOT NULL,
    "scheduleId" text,
    "timesSeen" integer NOT NULL,
    "firstSeenAt" text NOT NULL,
    "lastSeenAt" text NOT NULL,
    "resolvedAt" text,
    "resolvedBy" text,
    note text,
    mutes text NOT NULL,
    namespaces text NOT NULL,
    sighting text NOT NULL,
    reproduction text NOT NULL)`,
  'CREATE INDEX divergences_by_age ON divergences ("firstSeenAt", id)',
  'CREATE INDEX divergences_by_reconciler ON divergences (reconciler, state)',
  `CREATE TABLE schedules (
    id text PRIMARY KEY,
    name text NOT NULL,
    cron text NOT NULL,
    timezone text NOT NULL,
    paused boolean NOT NULL,
    "window" text,
    "maxSilence" text,
    failing boolean NOT NULL,
    "nextRunAt" text,
    "lastRunAt" text,
    "lastSuccessAt" text,
    "createdAt" text NOT NULL,
    replay text NOT NULL)`,
  'CREATE INDEX schedules_by_next_run ON schedules ("nextRunAt")',
  `CREATE TABLE webhook_deliveries (
    id text PRIMARY KEY,
    receiver text NOT NULL,
    event text NOT NULL,
    attempts integer NOT NULL,
    "dueAt" text NOT NULL,
    body text NOT NULL)`,
  'CREATE INDEX webhook_deliveries_by_due_time ON webhook_deliveries (receiver, "dueAt")',
];

export class Runs1760000100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const statement of STATEMENTS) await runner.query(statement);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const table of ['webhook_deliveries', 'schedules', 'divergences', 'runs'])
      await runner.query(`DROP TABLE ${table}`);
  }
}
