import type { QueueKey } from './controller.js';
import type { Observation, Reconcile, Write } from './observation.js';
import { sameContent } from './same-content.js';

/** Writing runs of one key, with no new input, after which its writes are checked for repeats. */
const RUNS_BEFORE_SUSPICION = 20;
const REPEATS = 10;
const RECENT_WRITES = 20;
/** Runs that never repeat may be progress, such as scaling up by one, so they get far longer. */
const RUNS_WITHOUT_REPEAT = 500;
const NO_KEYS: ReadonlySet<QueueKey> = new Set();

interface Streak {
  runs: number;
  repeats?: Map<string, number>;
  /** Whether its last run wrote anything but its own object. */
  wroteChild?: boolean;
}

/** Takes keys that would never let the queue empty out of it, until the next event, and records them as loops. */
export class LoopGuard {
  /** Replaced, never changed, so that a checkpoint can keep it. */
  suspended: ReadonlySet<QueueKey>;
  private looped: ReadonlySet<QueueKey>;
  private readonly streaks = new Map<QueueKey, Streak>();
  /** For each object, its last write and how often one key has undone another's since the last event. */
  private readonly duels: Map<string, { last: Write; undoings: number }>;
  private runs = 0;
  private sizeAtStir: number | undefined;
  private isHalted = false;
  private followsTimer = false;

  constructor(
    private readonly done = NO_KEYS,
    known = NO_KEYS,
    past?: LoopGuard,
  ) {
    this.suspended = past?.suspended ?? NO_KEYS;
    this.looped = past?.looped.size ? past.looped : known;
    this.duels = new Map(past?.duels);
  }

  /** A driver does not reconcile a key that is held. */
  holds(key: QueueKey): boolean {
    return this.isHalted || this.suspended.has(key) || this.done.has(key);
  }

  /** Whether the key has been writing for so long that its cache must catch up before it is called a loop. */
  isSuspicious(key: QueueKey): boolean {
    return (this.streaks.get(key)?.runs ?? 0) >= RUNS_BEFORE_SUSPICION / 2;
  }

  /** A status may follow every step of a rollout. A key that answers each step with another rollout is still looping. */
  answeredByStandIns(): void {
    for (const [key, { wroteChild }] of this.streaks) if (!wroteChild) this.streaks.delete(key);
    this.runs = 0;
  }

  /** Something new has come in. */
  stirred(by: 'event' | 'timer'): void {
    if (this.streaks.size > 0) this.streaks.clear();
    this.runs = 0;
    this.sizeAtStir = undefined;
    this.isHalted = false;
    this.followsTimer = by === 'timer';
    if (by === 'timer') return;
    if (this.duels.size > 0) this.duels.clear();
    this.suspended = NO_KEYS;
  }

  afterWriting({ key, writes }: Reconcile, seen: Observation): void {
    const streak = this.streaks.get(key) ?? { runs: 0 };
    this.streaks.set(key, streak);
    streak.runs++;
    streak.wroteChild = writes.some(({ id }) => id !== key.id);
    if (this.isOverBudget(seen)) {
      this.suspend([key], seen);
      this.isHalted = true;
    } else if (this.isLooping(key, streak, writes)) {
      const members = [...this.streaks].filter(([, { runs }]) => runs >= streak.runs - 2);
      this.suspend(
        members.map(([member]) => member),
        seen,
      );
    } else if (streak.runs === 1 && this.followsTimer) this.checkDuel(key, writes, seen);
  }

  afterHandlerWrote(seen: Observation): void {
    if (this.isOverBudget(seen))
      throw new Error('A map function keeps writing to the kind that it watches, so the reconciler is never idle.');
  }

  /** Bounds a reconciler that makes a new key on every run. */
  private isOverBudget({ final }: Observation): boolean {
    this.sizeAtStir ??= final.size;
    this.runs++;
    return this.runs > 10 * RUNS_WITHOUT_REPEAT + 50 * this.sizeAtStir;
  }

  private isLooping(key: QueueKey, streak: Streak, writes: Write[]): boolean {
    if (streak.runs < RUNS_BEFORE_SUSPICION) return false;
    if (this.looped.has(key) || streak.runs >= RUNS_WITHOUT_REPEAT) return true;
    const written = JSON.stringify(
      writes.map(({ id, after }) => [
        id,
        after && { ...after, metadata: [after.metadata.labels, after.metadata.annotations] },
      ]),
    );
    streak.repeats ??= new Map();
    const count = (streak.repeats.get(written) ?? 0) + 1;
    streak.repeats.set(written, count);
    return count >= REPEATS;
  }

  /** Two keys that poll undo each other as surely as two that watch, only slower. */
  private checkDuel(key: QueueKey, writes: Write[], seen: Observation): void {
    for (const write of writes) {
      const duel = this.duels.get(write.id);
      const rival = duel?.last.by?.key;
      const undoes = duel && rival && rival !== key && sameContent(write.after, duel.last.before);
      const undoings = undoes ? duel.undoings + 1 : 0;
      this.duels.set(write.id, { last: write, undoings });
      if (rival && undoings >= REPEATS) return this.suspend([rival, key], seen);
    }
  }

  private suspend(keys: QueueKey[], seen: Observation): void {
    // A lagging cache can keep a rival from running as often as the key that is caught first.
    const isInvolved = (key: QueueKey): boolean =>
      keys.includes(key) || (this.streaks.get(key)?.runs ?? 0) >= REPEATS / 2;
    const writes = seen.writes.slice(-RECENT_WRITES * keys.length).filter(({ by }) => by?.key && isInvolved(by.key));
    seen.loops.push({ keys, writes });
    this.suspended = new Set([...this.suspended, ...keys]);
    this.looped = new Set([...this.looped, ...keys]);
  }
}
