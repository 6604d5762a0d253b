import { formatRef, refId, refOf, type KubeObject } from '#kube';
import { objectOf, type Call, type Entry, type Item } from '#runtime';
import { NO_ALIASES } from './aliases.js';
import { canonical, sameContent } from './canonical.js';
import { diffCanonical } from './compare-states.js';
import { triggerOf, type FieldChange } from './finding.js';
import type { Oracle, Scene } from './oracle.js';

/** Writing runs of one key, with no new input, after which its writes are checked for repeats. */
const RUNS_BEFORE_SUSPICION = 20;
const REPEATS = 10;
const RECENT_WRITES = 20;
/** Runs that never repeat may be progress, such as scaling up by one, so they get far longer. */
const RUNS_WITHOUT_REPEAT = 500;

interface Streak {
  runs: number;
  seen?: Map<string, number>;
}

export class HotLoop implements Oracle {
  private readonly streaks = new Map<Item, Streak>();
  private readonly looped = new Set<Item>();
  /** For each object, its last write and how often one key has undone another's since the last event. */
  private readonly duels = new Map<string, { last: Entry; undoings: number }>();
  private runs = 0;
  private mostRuns = 0;

  /** `known` are the keys that loop in the calm trial, and need not prove it again at such length. */
  constructor(
    private readonly scene: Scene,
    private readonly known?: ReadonlySet<string>,
  ) {
    this.stirred(true);
  }

  stirred(byEvent: boolean): void {
    const { manager, world } = this.scene;
    if (this.streaks.size > 0) this.streaks.clear();
    if (byEvent && this.duels.size > 0) this.duels.clear();
    this.runs = 0;
    // Bounds a reconciler that makes a new key on every run.
    this.mostRuns = 10 * RUNS_WITHOUT_REPEAT + 50 * world.cluster.size;
    if (byEvent && manager.suspended.size > 0) manager.suspended.clear();
  }

  called(call: Call): void {
    const { item, entries } = call;
    if (entries.length === 0) return;
    if (!item) return this.mapWrote();
    const streak = this.streaks.get(item) ?? { runs: 0 };
    this.streaks.set(item, streak);
    streak.runs++;
    if (++this.runs > this.mostRuns) {
      this.report([item]);
      this.scene.manager.halt();
    } else if (
      streak.runs >= RUNS_BEFORE_SUSPICION &&
      (this.looped.has(item) ||
        this.known?.has(refId(item.ref)) ||
        streak.runs >= RUNS_WITHOUT_REPEAT ||
        repeats(streak, entries))
    ) {
      this.report([...this.streaks].filter(([, { runs }]) => runs >= streak.runs - 2).map(([member]) => member));
    } else if (streak.runs === 1 && item.timerRuns > 0) this.checkDuel(item, entries);
  }

  /** Two keys that poll undo each other as surely as two that watch, only slower. */
  private checkDuel(item: Item, entries: Entry[]): void {
    for (const entry of entries) {
      const { last, undoings = 0 } = this.duels.get(entry.id) ?? {};
      const rival = last?.by!.item;
      const undoes = rival && rival !== item && isSameState(entry.after, last.before);
      this.duels.set(entry.id, { last: entry, undoings: undoes ? undoings + 1 : 0 });
      if (undoes && undoings + 1 >= REPEATS) return this.report([rival, item]);
    }
  }

  private mapWrote(): void {
    if (++this.runs > this.mostRuns)
      throw new Error('A map function keeps writing to the kind that it watches, so the cluster never rests.');
  }

  private report(items: Item[]): void {
    const { manager, findings, world } = this.scene;
    // A lagging cache can keep a rival from running as often as the key that is caught first.
    const isRestless = (item: Item): boolean =>
      items.includes(item) || (this.streaks.get(item)?.runs ?? 0) >= REPEATS / 2;
    const latest = world.journal
      .slice(-RECENT_WRITES * items.length)
      .filter(({ by }) => by?.item && isRestless(by.item));
    const recent = latest.slice(-10 * items.length).filter(({ by }) => items.includes(by!.item!));
    const contested = recent.findLast((entry) =>
      latest.some(({ id, by }) => id === entry.id && by!.item !== entry.by!.item),
    );
    const kind = recent.map((entry) => entry.kind).sort()[0];
    for (const item of items) {
      manager.suspended.add(item);
      this.looped.add(item);
      const entry = recent.findLast(({ by }) => by!.item === item) ?? recent.at(-1)!;
      const rivals = contested !== undefined;
      const object = formatRef(refOf(objectOf(contested ?? entry)));
      findings.push({
        kind: 'hot-loop',
        cause: rivals ? 'fighting' : 'self-triggering',
        severity: 'error',
        subject: item.ref,
        subjectKind: kind,
        trigger: triggerOf(entry.origin),
        changes: this.changesOf(entry),
        fromMs: entry.atMs,
        summarize: (subjects) =>
          rivals
            ? `The reconciles of ${subjects} undo each other's writes to ${object} without end.`
            : `Reconciling ${subjects} never ends: each run writes ${object}, which starts the next.`,
      });
    }
  }

  private changesOf(entry: Entry): FieldChange[] {
    const object = refOf(objectOf(entry));
    if (!entry.before || !entry.after)
      return [{ object, path: '', expected: entry.before ? 'present' : null, actual: entry.after ? 'present' : null }];
    const fields = diffCanonical(
      content(entry.before),
      content(entry.after),
      this.scene.world.cluster.kindOf(object)?.schema,
    );
    return fields.map(({ path, before, after }) => ({ object, path, expected: before ?? null, actual: after ?? null }));
  }
}

function isSameState(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  return a && b ? sameContent(a, b) : a === b;
}

function content(object: KubeObject): unknown {
  return canonical(object, NO_ALIASES);
}

function repeats(streak: Streak, entries: Entry[]): boolean {
  const written = JSON.stringify(
    entries.map(({ id, after }) => [
      id,
      after && { ...after, metadata: [after.metadata.labels, after.metadata.annotations] },
    ]),
  );
  const count = (streak.seen?.get(written) ?? 0) + 1;
  (streak.seen ??= new Map()).set(written, count);
  return count >= REPEATS;
}
