import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Comparison, Report } from '#replay';
import type { ComparisonSummary, ReplaySummary, RunOptions, RunStatus, TraceSummary } from '../views.js';

export type RunType = 'replay' | 'comparison' | 'trace';

/** Whose reproduction a trace runs, and from which run. */
export interface TraceQuestion {
  divergenceId: string;
  replayId: string;
  isFixCheck: boolean;
}

export const UNFINISHED: RunStatus[] = ['queued', 'running'];

/** A replay, a comparison or a trace. This table is also their queue. */
@Entity('runs')
export class Run {
  @PrimaryColumn('text') id!: string;
  @Column('text') type!: RunType;
  @Column('text') status!: RunStatus;
  /** Null if a schedule found no log. */
  @Column('text', { nullable: true }) logId!: string | null;
  @Column('text', { nullable: true }) logName!: string | null;
  @Column('bigint', { nullable: true }) logRevision!: number | null;
  /** None for a check. */
  @Column('simple-json') reconcilers!: string[];
  @Column('simple-json') options!: RunOptions;
  @Column('text', { nullable: true }) scheduleId!: string | null;
  /** A `RunProgress`, which TypeORM's types cannot take apart. */
  @Column('simple-json', { nullable: true }) progress!: object | null;
  @Column('simple-json', { nullable: true }) summary!: ReplaySummary | ComparisonSummary | TraceSummary | null;
  /** JSON text, which may be megabytes. */
  @Column('text', { nullable: true, select: false }) report?: string | null;
  @Column('text', { nullable: true }) error!: string | null;
  /** Who is running it, as `claim.ts` describes. */
  @Column('text', { nullable: true }) claim!: string | null;
  @Column('text', { nullable: true }) claimedUntil!: string | null;
  /** How often a server died while running it. */
  @Column('integer') interruptions!: number;
  @Column('text') createdAt!: string;
  @Column('text', { nullable: true }) startedAt!: string | null;
  @Column('text', { nullable: true }) finishedAt!: string | null;
  // Only a trace has these. They are stored after `report`, which SQLite would have to read through.
  @Column('text', { nullable: true, select: false }) divergenceId?: string | null;
  @Column('simple-json', { nullable: true, select: false }) question?: TraceQuestion | null;
}

export function reportOf<T extends Report | Comparison>(run: Run): T | null {
  return run.report ? (JSON.parse(run.report) as T) : null;
}
