import { isOverlap, type Choice, type Restart } from './choice.js';
import type { Invocation } from './observation.js';
import { Random } from './random.js';

type Timed = Extract<Choice, { after: number }>;

/** A point of a trial at which something could be disturbed. */
export interface Moment {
  after: number;
  tick: number;
  /** Moments with one label are the same place in the reconciler's code, as far as can be told. */
  label: string;
  reachesServer: boolean;
  /** The driver could let other controllers work here. */
  mayOverlap: boolean;
}

/** Plays a trial's choices. Nothing else in a trial decides anything. */
export class Disturbances {
  /** Counts every call and pause, which is the time that a cache lags by. */
  ticks = 0;
  /** While paused, only the List order is disturbed. */
  paused = false;
  /** Whether any List so far had an order to disturb. */
  sawOrderableList = false;
  /** How long each of those was, if moments are recorded. */
  readonly listLengths: number[] = [];
  /** Set once a lag may be what keeps a key going round. No cache lags then, until the next event. */
  isCaughtUp = false;
  private after = 0;
  private tickOfEvent = 0;
  private due: Timed[] = [];
  private readonly timed = new Map<number, Timed[]>();
  private readonly lags = new Map<string, number>();
  private readonly order?: Extract<Choice, { perturbation: 'list-order' }>;
  private readonly shuffler?: Random;
  /** Those so far, if they are recorded. */
  readonly moments: Moment[] | undefined;

  constructor(choices: readonly Choice[], recordsMoments = false) {
    this.moments = recordsMoments ? [] : undefined;
    for (const choice of choices) {
      if (choice.perturbation === 'list-order') this.order = choice;
      else if (choice.perturbation === 'stale-cache') this.lags.set(choice.kind, choice.ticks);
      else this.timed.set(choice.after, [...(this.timed.get(choice.after) ?? []), choice]);
    }
    if (this.order?.order === 'shuffled') this.shuffler = new Random(this.order.value);
    this.applied(0);
  }

  applied(sequence: number): void {
    this.after = sequence;
    this.isCaughtUp = false;
    this.tickOfEvent = this.ticks;
    this.due = this.timed.get(sequence) ?? [];
  }

  /** Records that something could be disturbed now. */
  offer(label: string, reachesServer: boolean, mayOverlap = false): void {
    if (!this.paused)
      this.moments?.push({ after: this.after, tick: this.ticks - this.tickOfEvent, label, reachesServer, mayOverlap });
  }

  /** Uses up a choice of this perturbation whose moment has come. */
  take<P extends Timed['perturbation']>(perturbation: P): (Timed & { perturbation: P }) | undefined {
    if (this.due.length === 0 || this.paused) return undefined;
    const tick = this.ticks - this.tickOfEvent;
    const index = this.due.findIndex((choice) => choice.perturbation === perturbation && choice.tick <= tick);
    return index < 0 ? undefined : (this.due.splice(index, 1)[0] as Timed & { perturbation: P });
  }

  /** Uses up an overlap that is due at the coming call. */
  takeOverlap(): boolean {
    if (this.paused) return false;
    const tick = this.ticks + 1 - this.tickOfEvent;
    const index = this.due.findIndex((choice) => isOverlap(choice) && choice.tick <= tick);
    if (index >= 0) this.due.splice(index, 1);
    return index >= 0;
  }

  takeRestart(): Restart | undefined {
    return this.take('restart') ?? this.take('cache-rewind');
  }

  /** Whether the watches are broken, so that the event being applied must not reach them. */
  get isRelistDue(): boolean {
    return !this.paused && this.due.some(({ perturbation }) => perturbation === 'relist');
  }

  lagOf(kind: string): number {
    return this.paused || this.isCaughtUp ? 0 : (this.lags.get(kind) ?? 0);
  }

  /** `round` counts the caller's runs, so that a rotating order never repeats from one run to the next. */
  reorder<T>(items: readonly T[], round: number): readonly T[] {
    if (items.length < 2) return items;
    this.sawOrderableList = true;
    if (this.moments) this.listLengths.push(items.length);
    if (!this.order) return items;
    if (this.shuffler) return this.shuffler.shuffled(items);
    if (this.order.order === 'reversed') return items.toReversed();
    const first = (this.order.value + (this.order.order === 'rotating' ? round : 0)) % items.length;
    return [...items.slice(first), ...items.slice(0, first)];
  }
}

/** The label of the moment before a request. */
export function labelOf({ key, requests }: Pick<Invocation, 'key' | 'requests'>, verb: string, kind: string): string {
  const previous = requests.at(-1);
  return `${key ? 'reconcile' : 'map'}: ${verb} ${kind}${previous ? ` after ${previous.verb} ${previous.ref.kind}` : ''}`;
}
