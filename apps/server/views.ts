// The JSON of runs, divergences and schedules. Types only, so that the pages can import it.
import type { ObjectRef } from '#kube';
import type { Comparison, Divergence, Presence, Progress, ReplayOptions, Report, Reproduction } from '#replay';

export type RunStatus = 'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled';

export interface RunOptions extends ReplayOptions {
  cluster?: 'simulated' | 'real';
  allowNetwork?: boolean;
  /** Comparisons only. */
  upgrade?: boolean;
  /** Checks only: how long a rule must stay false to count. */
  graceSeconds?: number;
  /** A schedule's check of a live log looked only at this many of its last records. No request takes it. */
  newRecords?: number;
}

/** A large one has no reproduction, and only the start of its lists. */
export type DivergenceSoFar = Omit<Divergence, 'reproduction'> & Partial<Pick<Divergence, 'reproduction'>>;

export interface RunProgress extends Omit<Progress, 'divergences'> {
  divergences?: DivergenceSoFar[];
  /** How many more were found than there is room for. */
  divergencesLeftOut?: number;
}

/** What replays, comparisons and traces have in common. */
export interface RunView {
  id: string;
  status: RunStatus;
  logId: string | null;
  logName: string | null;
  logDeleted: boolean;
  /** The log's revision when the run was queued. Later appends are not replayed. */
  logRevision: number | null;
  options: RunOptions;
  progress: RunProgress | null;
  error: string | null;
  createdAt: string;
  startedAt: string | null;
  finishedAt: string | null;
}

export interface ReplaySummary {
  verdict: Report['verdict'];
  errors: number;
  warnings: number;
}

export type ResolvedDivergence = Pick<Divergence, 'id' | 'kind' | 'cause' | 'summary'>;

export interface ReplayView extends RunView {
  /** Null for a check. */
  reconciler: string | null;
  /** The divergences that this replay resolved. */
  resolved: ResolvedDivergence[];
  scheduleId: string | null;
  summary: ReplaySummary | null;
  /** Null in lists. */
  report: Report | null;
}

export interface ComparisonSummary {
  regressed: boolean;
  /** Some version could not be judged. */
  inconclusive: boolean;
  introduced: number;
  fixed: number;
}

export interface ComparisonView extends RunView {
  reconcilers: string[];
  summary: ComparisonSummary | null;
  /** Null in lists. */
  report: Comparison | null;
}

export interface TracedVersion {
  /** `NAME@VERSION` */
  reconciler: string;
  presence: Presence;
  /** Why it is `unknown`. */
  reason?: string;
}

export interface TraceSummary {
  /** Oldest first. */
  versions: TracedVersion[];
  /**
   * Where the last stretch of versions that have it begins, or null if none has it. `after` is the last version before
   * that which is known to lack it, if any. `unknown` are those in between, any of which may have brought it in.
   */
  introduced: { in: string; after: string | null; unknown: string[] } | null;
  /** The first version after that stretch which is known to lack it. */
  fixedIn: string | null;
  /** A fix check has resolved the divergence. */
  resolved: boolean;
}

/** One divergence's reproduction, run through some versions. Its log and options are those of the sighting. */
export interface TraceView extends RunView {
  divergenceId: string;
  isFixCheck: boolean;
  reconcilers: string[];
  /** Null until it has succeeded. Until then, `progress` counts versions. */
  summary: TraceSummary | null;
}

export type DivergenceState = 'open' | 'muted' | 'resolved' | 'regressed';

export interface MutedSubject {
  kind?: string;
  namespace?: string;
  name: string;
}

export interface Mute {
  /** Null for every subject. */
  subject: MutedSubject | null;
  /** The `key` of one part. Without it, every part. */
  part?: string;
  until: string | null;
  note: string | null;
}

/** A divergence as one run saw it. */
export interface Sighting extends Omit<Divergence, 'reproduction'> {
  reconciler: { name: string; version: string };
  /** The replay or comparison. */
  replayId: string;
  seenBy: 'replay' | 'comparison';
  logId: string | null;
  /** Left out of `GET /divergences`. */
  reproduction?: Reproduction;
}

/** An item of `GET /divergences/:id/sightings`. */
export interface SightingView extends Pick<Sighting, 'reconciler' | 'replayId' | 'seenBy' | 'logId'> {
  id: string;
  seenAt: string;
  /** If so, `?replayId=` can no longer show this sighting in full. */
  replayDeleted: boolean;
  scheduleId: string | null;
  logName: string | null;
  logDeleted: boolean;
  /** Null if version 0.1.0 saw it, and its replay was deleted. */
  options: RunOptions | null;
  severity: Divergence['severity'];
  summary: string;
  needs: Divergence['needs'];
  whatIf: boolean;
  /** The first 100 of `subjectCount`. */
  subjects: ObjectRef[];
  subjectCount: number;
}

export type ChangeType =
  | 'opened'
  | 'resolved'
  | 'regressed'
  | 'muted'
  | 'unmuted'
  | 'mute-ended'
  /** It was muted, and has reached a subject or a part that is not. */
  | 'spread'
  | 'noted'
  /** It has taken over from a former id, or has handed over to a later one. */
  | 'renamed';

/** An item of `GET /divergences/:id/history`. */
export interface ChangeView {
  id: string;
  at: string;
  type: ChangeType;
  /** A sentence. */
  reason: string;
  /** The run that caused it, if a request did not. */
  run: { id: string; type: 'replay' | 'comparison' | 'trace'; deleted: boolean } | null;
  note: string | null;
}

export interface DivergenceView extends Sighting {
  state: DivergenceState;
  note: string | null;
  mutes: Mute[];
  firstSeenAt: string;
  lastSeenAt: string;
  /** Replays that saw it. Comparisons do not count. */
  timesSeen: number;
  resolvedAt: string | null;
  /** The version that passed the reproduction. */
  resolvedBy: string | null;
}

export interface DivergenceDetail extends DivergenceView {
  /** Runs the downloaded reproduction through the version that showed it. */
  command: string;
  logName: string | null;
  logDeleted: boolean;
  replayDeleted: boolean;
  /** Those of the run that saw it. */
  options: RunOptions | null;
  /** Those that its reconciler has now, oldest first. None if it has gone, or if a check saw it. */
  versions: string[];
  /** The divergences that have this id among their `formerIds`. */
  laterIds: string[];
}

export interface ScheduledReplay extends RunOptions {
  logId?: string;
  /** The newest log whose name matches. `*` stands for any text. */
  logName?: string;
  /** Without it, the schedule runs a check. */
  reconciler?: string;
}

export interface ScheduleView {
  id: string;
  name: string;
  cron: string;
  timezone: string;
  paused: boolean;
  window: string | null;
  maxSilence: string | null;
  replay: ScheduledReplay;
  /** The log that a run would take now. */
  log: { id: string; name: string; live: boolean } | null;
  /** Why a run would fail now: its log, reconciler or pinned version has gone. */
  warnings: { field: 'replay.logId' | 'replay.logName' | 'replay.reconciler'; message: string }[];
  nextRunAt: string | null;
  lastRun: ReplayView | null;
  createdAt: string;
}

/** What deleting a log would leave and stop. */
export interface LogUsage {
  /** These stay, with their reports. */
  replays: number;
  comparisons: number;
  divergences: number;
  /** These may fail. */
  unfinishedRuns: number;
  /** Those that take this log now. Each goes on with `nextLog`, or without one, fails. */
  schedules: { id: string; name: string; nextLog: { id: string; name: string } | null }[];
}
