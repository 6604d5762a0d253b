// The JSON of replays, comparisons, divergences and schedules. Types only, so that the pages can import it.
import type { Comparison, Divergence, Progress, ReplayOptions, Report, Reproduction } from '#replay';

export type RunStatus = 'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled';

export interface RunOptions extends ReplayOptions {
  cluster?: 'simulated' | 'real';
  allowNetwork?: boolean;
  /** Comparisons only. */
  upgrade?: boolean;
}

/** A large one has no reproduction, and only the start of its lists. */
export type DivergenceSoFar = Omit<Divergence, 'reproduction'> & Partial<Pick<Divergence, 'reproduction'>>;

export interface RunProgress extends Omit<Progress, 'divergences'> {
  divergences?: DivergenceSoFar[];
  /** How many more were found than there is room for. */
  divergencesLeftOut?: number;
}

/** What replays and comparisons have in common. */
export interface RunView {
  id: string;
  status: RunStatus;
  logId: string | null;
  logName: string | null;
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

export interface ReplayView extends RunView {
  reconciler: string;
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

export type DivergenceState = 'open' | 'muted' | 'resolved' | 'regressed';

export interface MutedSubject {
  kind?: string;
  namespace?: string;
  name: string;
}

export interface Mute {
  /** Null for every subject. */
  subject: MutedSubject | null;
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
}

export interface ScheduledReplay extends RunOptions {
  logId?: string;
  /** The newest log whose name matches. `*` stands for any text. */
  logName?: string;
  reconciler: string;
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
  nextRunAt: string | null;
  lastRun: ReplayView | null;
  createdAt: string;
}
