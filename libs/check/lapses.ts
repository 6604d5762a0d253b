// Follows rules through a log, and notes each stretch in which one was not known to hold.
import type { HistoryEvent } from '#events';
import { groupKind, refId, type ObjectRef } from '#kube';
import { UnjudgedError } from '#oracles';
import type { Invariant } from '#sdk';
import { RecordedState, type Reads } from './recorded-state.js';

/** `unjudged`: the expression failed. `bodiless`: the log lacks the result of a write that it depends on. */
export type Outcome = 'false' | 'unjudged' | 'bodiless';

export interface Lapse {
  rule: Invariant;
  subject: ObjectRef;
  outcome: Outcome;
  /** The complaint, the expression's error, or the kind that has no body. */
  text: string;
  reads: Reads;
  /** The events that began and ended it. */
  began: HistoryEvent;
  ended?: HistoryEvent;
}

/** One rule on one object. */
interface Watch {
  rule: Invariant;
  subject: ObjectRef;
  keys: ReadonlySet<string>;
  lapse?: Lapse;
}

export class LapseFinder {
  readonly lapses: Lapse[] = [];
  readonly kindsRead = new Set<string>();
  private readonly state: RecordedState;
  private readonly watches = new Map<Invariant, Map<string, Watch>>();
  private readonly readers = new Map<string, Set<Watch>>();
  /** With the latest event that made each due. */
  private readonly due = new Map<Watch, HistoryEvent>();

  constructor(
    private readonly events: readonly HistoryEvent[],
    rules: readonly Invariant[],
    private readonly isSubject: (ref: ObjectRef) => boolean = () => true,
  ) {
    this.state = new RecordedState(events);
    for (const rule of rules) this.watches.set(rule, new Map());
  }

  /**
   * Rules are evaluated once for each second of the log in which something that they read has changed; without times,
   * only at the end. Stops early if `goesOn` says so.
   */
  run(goesOn: () => boolean = () => true): this {
    let second: string | undefined;
    for (const event of this.events) {
      if (event.refusal) continue;
      const next = event.time?.slice(0, 19) ?? second;
      if (next !== second) this.evaluateDue();
      if (!goesOn()) return this;
      second = next;
      this.apply(event);
    }
    this.evaluateDue();
    return this;
  }

  objectsMet(rule: Invariant): number {
    return this.watches.get(rule)?.size ?? 0;
  }

  private apply(event: HistoryEvent): void {
    this.state.apply(event);
    for (const key of RecordedState.keysOf(event)) {
      for (const watch of this.readers.get(key) ?? []) this.due.set(watch, event);
    }
    const { ref: subject } = event;
    for (const [rule, watches] of this.watches) {
      if (event.gone || groupKind(rule.for) !== groupKind(subject) || !this.isSubject(subject)) continue;
      const watch = watches.get(refId(subject)) ?? { rule, subject, keys: new Set<string>() };
      watches.set(refId(subject), watch);
      this.due.set(watch, event);
    }
  }

  private evaluateDue(): void {
    for (const [watch, event] of this.due) {
      const reads: Reads = { keys: new Set(), kinds: new Set(), got: [], listed: [], neverShown: [] };
      const result = this.evaluate(watch, reads);
      this.index(watch, reads);
      if (result?.outcome === watch.lapse?.outcome) continue;
      if (watch.lapse) watch.lapse.ended = event;
      watch.lapse = result && { rule: watch.rule, subject: watch.subject, ...result, reads, began: event };
      if (watch.lapse) this.lapses.push(watch.lapse);
    }
    this.due.clear();
  }

  private evaluate({ rule, subject }: Watch, reads: Reads): Pick<Lapse, 'outcome' | 'text'> | undefined {
    const own = this.state.eventOf(refId(subject));
    if (!own) return undefined;
    reads.keys.add(refId(subject));
    reads.got.push(own);
    let result: Pick<Lapse, 'outcome' | 'text'> | undefined;
    try {
      const text = own.after && rule.check(own.after, { input: own.after, cluster: this.state.reader(reads) });
      result = text === undefined ? undefined : { outcome: 'false', text };
    } catch (error) {
      if (!(error instanceof UnjudgedError)) throw error;
      result = { outcome: 'unjudged', text: error.message };
    }
    const unknown = reads.got.concat(reads.listed).find(({ after }) => !after);
    return unknown ? { outcome: 'bodiless', text: groupKind(unknown.ref) } : result;
  }

  private index(watch: Watch, { keys, kinds }: Reads): void {
    for (const key of watch.keys) this.readers.get(key)?.delete(watch);
    watch.keys = keys;
    for (const key of keys) this.readers.set(key, (this.readers.get(key) ?? new Set<Watch>()).add(watch));
    for (const kind of kinds) this.kindsRead.add(kind);
  }
}
