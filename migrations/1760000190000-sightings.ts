import { randomBytes } from 'node:crypto';
import type { MigrationInterface, QueryRunner } from 'typeorm';

const SCHEMA = [
  `CREATE TABLE sightings (
    id text PRIMARY KEY,
    "divergenceId" text NOT NULL REFERENCES divergences (id),
    "runId" text NOT NULL,
    "seenBy" text NOT NULL,
    "scheduleId" text,
    "logId" text,
    "logRevision" bigint,
    reconciler text NOT NULL,
    version text NOT NULL,
    digest text NOT NULL,
    "whatIf" boolean NOT NULL,
    "seenAt" text NOT NULL,
    namespaces text NOT NULL,
    details text NOT NULL)`,
  'CREATE INDEX sightings_by_age ON sightings ("divergenceId", "seenAt", id)',
  'CREATE INDEX sightings_by_run ON sightings ("runId")',
  'CREATE INDEX sightings_by_log ON sightings ("logId", "divergenceId")',
  `CREATE TABLE divergence_changes (
    id text PRIMARY KEY,
    "divergenceId" text NOT NULL REFERENCES divergences (id),
    at text NOT NULL,
    type text NOT NULL,
    "runId" text,
    "runType" text,
    details text NOT NULL)`,
  'CREATE INDEX divergence_changes_by_age ON divergence_changes ("divergenceId", at, id)',
  'CREATE INDEX divergence_changes_by_run ON divergence_changes ("runId")',
  `CREATE TABLE former_ids (
    "formerId" text NOT NULL,
    "divergenceId" text NOT NULL REFERENCES divergences (id),
    PRIMARY KEY ("formerId", "divergenceId"))`,
  'CREATE TABLE deleted_logs (id text PRIMARY KEY, name text NOT NULL, at text)',
  `INSERT INTO deleted_logs (id, name) SELECT "logId", COALESCE(MAX("logName"), '') FROM runs
    WHERE "logId" IS NOT NULL AND "logId" NOT IN (SELECT id FROM logs) GROUP BY "logId"`,
  'ALTER TABLE divergences ADD COLUMN "lastMuteEnd" text',
  'ALTER TABLE divergences ADD COLUMN "clearedThrough" text',
  'ALTER TABLE runs ADD COLUMN "divergenceId" text',
  'ALTER TABLE runs ADD COLUMN question text',
  'CREATE INDEX runs_by_divergence ON runs ("divergenceId", "createdAt")',
  'ALTER TABLE schedules ADD COLUMN checked text',
];

/** Now in `sightings`. */
const MOVED_COLUMNS = ['version', 'digest', 'namespaces'];
const FOREVER = '9999-12-31T23:59:59.999Z';

// The rows as they were stored before this migration.
interface Found {
  id: string;
  severity: string;
  summary: string;
  needs: string[];
  whatIf: boolean;
  subjects: { namespace?: string }[];
}
interface Report {
  reconciler: { name: string; version: string; digest: string };
  divergences: Found[];
}
interface RunRow {
  id: string;
  type: string;
  scheduleId: string | null;
  logId: string | null;
  logName: string | null;
  logRevision: number | null;
  options: string;
  finishedAt: string;
}
type DivergenceRow = Record<
  'id' | 'reconciler' | 'version' | 'digest' | 'state' | 'firstSeenAt' | 'lastSeenAt' | 'mutes' | 'sighting',
  string
> &
  Record<'scheduleId' | 'resolvedAt' | 'resolvedBy' | 'note', string | null>;

/** Sightings come from the reports that are still stored, and changes from each divergence's own row. */
export class Sightings1760000190000 implements MigrationInterface {
  private rowCount = 0;

  async up(runner: QueryRunner): Promise<void> {
    for (const statement of SCHEMA) await runner.query(statement);
    const ids = async (query: string): Promise<string[]> =>
      ((await runner.query(query)) as { id: string }[]).map(({ id }) => id);
    const known = new Set(await ids('SELECT id FROM divergences'));
    // One row at a time, since a report may be megabytes.
    for (const id of await ids("SELECT id FROM runs WHERE status = 'succeeded' ORDER BY id")) {
      const [run] = (await runner.query('SELECT * FROM runs WHERE id = $1', [id])) as [RunRow & { report: string }];
      const result = JSON.parse(run.report) as Report | { versions: Report[] };
      for (const { reconciler, divergences } of 'versions' in result ? result.versions : [result])
        for (const found of divergences)
          if (known.has(found.id)) await this.addSighting(runner, run, reconciler, found);
    }
    for (const id of known) {
      const [row] = (await runner.query('SELECT * FROM divergences WHERE id = $1', [id])) as [DivergenceRow];
      await this.addLastSighting(runner, row);
      await this.addChanges(runner, row);
    }
    for (const column of MOVED_COLUMNS) await runner.query(`ALTER TABLE divergences DROP COLUMN ${column}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const column of MOVED_COLUMNS) {
      await runner.query(`ALTER TABLE divergences ADD COLUMN ${column} text NOT NULL DEFAULT ''`);
      await runner.query(`UPDATE divergences SET ${column} = (SELECT ${column} FROM sightings
        WHERE "divergenceId" = divergences.id ORDER BY "seenAt" DESC LIMIT 1)`);
    }
    for (const table of ['sightings', 'divergence_changes', 'former_ids', 'deleted_logs'])
      await runner.query(`DROP TABLE ${table}`);
    await runner.query("DELETE FROM runs WHERE type = 'trace'");
    await runner.query('DROP INDEX runs_by_divergence');
    for (const [table, column] of [
      ['divergences', 'lastMuteEnd'],
      ['divergences', 'clearedThrough'],
      ['runs', 'divergenceId'],
      ['runs', 'question'],
      ['schedules', 'checked'],
    ])
      await runner.query(`ALTER TABLE ${table} DROP COLUMN "${column}"`);
  }

  private addSighting(runner: QueryRunner, run: RunRow, reconciler: Report['reconciler'], found: Found): Promise<void> {
    const { severity, summary, needs, subjects } = found;
    const tags = subjects.map(({ namespace }) => `[${Buffer.from(namespace ?? '').toString('hex')}]`);
    return this.insert(runner, 'sightings', {
      divergenceId: found.id,
      runId: run.id,
      seenBy: run.type,
      scheduleId: run.scheduleId,
      logId: run.logId,
      logRevision: run.logRevision,
      reconciler: reconciler.name,
      version: reconciler.version,
      digest: reconciler.digest,
      whatIf: Boolean(found.whatIf),
      seenAt: run.finishedAt,
      namespaces: [...new Set(tags)].join(''),
      details: JSON.stringify({
        logName: run.logName,
        options: JSON.parse(run.options),
        severity,
        summary,
        needs,
        subjects: subjects.slice(0, 100),
        subjectCount: subjects.length,
        partKeys: [],
      }),
    });
  }

  /** If its run has been deleted. */
  private async addLastSighting(runner: QueryRunner, row: DivergenceRow): Promise<void> {
    const seen = JSON.parse(row.sighting) as Found & { replayId: string; seenBy: string; logId: string | null };
    const query = 'SELECT id FROM sightings WHERE "divergenceId" = $1 AND "runId" = $2';
    if (((await runner.query(query, [row.id, seen.replayId])) as unknown[]).length > 0) return;
    const [log] = (await runner.query('SELECT name FROM logs WHERE id = $1', [seen.logId])) as { name: string }[];
    const run = {
      id: seen.replayId,
      type: seen.seenBy,
      scheduleId: row.scheduleId,
      logId: seen.logId,
      logName: log?.name ?? null,
      logRevision: null,
      options: 'null',
      finishedAt: row.lastSeenAt,
    };
    await this.addSighting(runner, run, { name: row.reconciler, version: row.version, digest: row.digest }, seen);
  }

  private async addChanges(runner: QueryRunner, row: DivergenceRow): Promise<void> {
    const add = (at: string, type: string, reason: string, note: string | null = null): Promise<void> =>
      this.insert(runner, 'divergence_changes', {
        divergenceId: row.id,
        at,
        type,
        details: JSON.stringify({ reason, note }),
      });
    const undated = 'Version 0.1.0 did not store when.';
    await add(row.firstSeenAt, 'opened', 'It was seen for the first time.');
    if (row.state === 'regressed') await add(row.lastSeenAt, 'regressed', `It came back. ${undated}`);
    const mutes = JSON.parse(row.mutes) as { until: string | null; note: string | null }[];
    for (const { until, note } of mutes) {
      await add(until && until < row.lastSeenAt ? until : row.lastSeenAt, 'muted', `It was muted. ${undated}`, note);
      if (until) await add(until, 'mute-ended', 'A mute came to its end.', note);
    }
    if (row.note && !mutes.some(({ note }) => note === row.note))
      await add(row.lastSeenAt, 'noted', `A note was left. ${undated}`, row.note);
    if (row.resolvedAt)
      await add(row.resolvedAt, 'resolved', `${row.reconciler}@${row.resolvedBy} passed the reproduction.`);
    const ends = mutes.map(({ until }) => until ?? FOREVER).sort();
    await runner.query('UPDATE divergences SET "lastMuteEnd" = $1 WHERE id = $2', [ends.at(-1) ?? null, row.id]);
  }

  /** The ids sort in the order of insertion, and before any that the server makes. */
  private async insert(runner: QueryRunner, table: string, fields: Record<string, unknown>): Promise<void> {
    const id = (this.rowCount++).toString(36).padStart(11, '0') + randomBytes(4).toString('hex');
    const row = Object.entries({ id, ...fields });
    const columns = row.map(([column]) => `"${column}"`);
    const places = row.map((_, index) => `$${index + 1}`);
    const values = row.map(([, value]) => value);
    await runner.query(`INSERT INTO ${table} (${columns.join()}) VALUES (${places.join()})`, values);
  }
}
