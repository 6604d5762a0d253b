import { groupBy, interleave, Random, uniqueBy, type Choice, type Moment, type Perturbation } from '#trial';

export const MOST_EARLY_EVENTS = 500;
export const LAGS = [2, 5, 12, 40];
const MOST_ITEMS_PUT_FIRST = 6;
const MOST_BURSTS = 4;
/** How far apart two events of one object may be for a broken watch to join them. */
const LONGEST_OUTAGE = 4;
const READ = /^\w+: (get|list) /;

/** What the baseline shows about where a perturbation can come. */
export interface Terrain {
  moments: readonly Moment[];
  events: readonly Landmark[];
  cachedKinds: readonly string[];
  /** Of each List that has an order. */
  listLengths: readonly number[];
  hasStandIns: boolean;
}

/** An event of the log. */
export interface Landmark {
  sequence: number;
  /** Of its object. */
  id: string;
  isDeletion: boolean;
  isControlPlane: boolean;
  isWatched: boolean;
}

/** Every single disturbance that a history allows, those most likely to do lasting harm first. */
export class Points {
  readonly serverMoments: Moment[];
  readonly byEvent: Moment[][];
  /** Where an early event makes a difference: before the one before it is handled, or just before a request. */
  readonly racing: Moment[];

  constructor(
    private readonly terrain: Terrain,
    private readonly perturbations: readonly Perturbation[],
    private readonly seed: number,
  ) {
    this.serverMoments = terrain.moments.filter(({ reachesServer }) => reachesServer);
    this.byEvent = groupBy(terrain.moments, ({ after }) => after);
    this.racing = [...new Set([...this.byEvent.map(([first]) => first!), ...this.serverMoments])];
  }

  singlesOf(perturbation: Perturbation): Choice[][] {
    switch (perturbation) {
      case 'list-order':
        return this.orders();
      case 'timing': {
        const all = this.byEvent.slice(-MOST_EARLY_EVENTS).map(([first]) => early(first!));
        const races = this.inTurn(this.followed(this.serverMoments), ({ label }) => label).map(early);
        const shared = this.serverMoments.filter(({ mayOverlap }) => mayOverlap);
        const overlaps = this.inTurn(shared, ({ label }) => label).map(overlapAt);
        return [all, ...interleave([this.bursts(), races, overlaps]).map((choice) => [choice])];
      }
      case 'stale-cache': {
        const lags = this.terrain.cachedKinds.map((kind) => ({ perturbation, kind, ticks: LAGS.at(-1)! }));
        // A cache has caught up by the next checkpoint, so most harm takes a second event before that.
        const bursts = this.perturbations.includes('timing') ? this.bursts().slice(0, MOST_BURSTS) : [];
        const rushed = bursts.length > 0 ? lags.flatMap((lag) => this.rushAt(lag)) : [];
        return [...lags.map((lag) => [lag]), ...rushed, ...bursts.flatMap((burst) => lags.map((lag) => [burst, lag]))];
      }
      case 'restart':
        return this.crashes().map((choice) => [choice]);
      case 'api-error':
        return this.failures();
      case 'relist':
        return this.outages().map((choice) => [choice]);
      case 'cache-rewind':
        return this.rewinds().map((choice) => [choice]);
    }
  }

  /** Those with an event still to come. */
  followed(moments: readonly Moment[]): Moment[] {
    const last = this.terrain.moments.at(-1)?.after;
    return moments.filter(({ after }) => after !== last);
  }

  /** Stopping at one read or the next comes to the same. What counts is the last write, and whether it saw the event. */
  restarts(moments: readonly Moment[]): Moment[] {
    return moments.filter(
      ({ label, reachesServer }) => label === 'event' || label === 'idle' || (reachesServer && !READ.test(label)),
    );
  }

  private orders(): Choice[][] {
    const longest = this.terrain.listLengths.reduce((most, length) => Math.max(most, length), 0);
    if (longest < 2) return [];
    const firsts = Array.from(
      { length: Math.min(longest - 1, MOST_ITEMS_PUT_FIRST) },
      (_, index) => ['first', index + 1] as const,
    );
    const orders = [['reversed', 0] as const, ['rotating', 0] as const, ...firsts];
    return orders.map(([order, value]) => [{ perturbation: 'list-order', order, value }]);
  }

  /** The next event comes before this one is handled. The last events come first. */
  private bursts(): Choice[] {
    return this.followed(this.byEvent.map(([first]) => first!))
      .reverse()
      .map(early);
  }

  /** The next few events come while the first object of the lagging kind is made, and may wake its key before it shows. */
  private rushAt(lag: Choice & { kind: string }): Choice[][] {
    const creation = this.followed(this.serverMoments).find((moment) => callOf(moment).endsWith(`create ${lag.kind}`));
    if (!creation) return [];
    const place = this.byEvent.findIndex(([first]) => first!.after === creation.after);
    const next = this.followed(this.byEvent.slice(place + 1, place + MOST_BURSTS).map(([first]) => first!));
    return [[early(creation), ...next.map(early), lag]];
  }

  /** Kubernetes goes on while the reconciler is down. Later rounds restart it at once, or keep it down for a user's event. */
  private crashes(): Choice[] {
    const { events, moments, hasStandIns } = this.terrain;
    const answers = new Map<number, number>();
    let count = 0;
    for (const { sequence, isControlPlane } of events.toReversed()) {
      answers.set(sequence, count);
      count = isControlPlane ? count + 1 : 0;
    }
    const points = this.inTurn(this.restarts(moments), ({ label }) => label);
    const isSlow = ({ after }: Moment): boolean => hasStandIns || (answers.get(after) ?? 0) > 0;
    const quick = ({ after, tick }: Moment): Choice => ({ perturbation: 'restart', after, tick });
    const slow = ({ after, tick }: Moment, more = 0): Choice => ({
      perturbation: 'restart',
      after,
      tick,
      events: (answers.get(after) ?? 0) + more,
    });
    const first = points.map((point) => (isSlow(point) ? slow(point) : quick(point)));
    const others = interleave([this.followed(points).map((point) => slow(point, 1)), points.filter(isSlow).map(quick)]);
    const places = new Set(points.map(({ label }) => label)).size;
    return [...first.slice(0, places), ...interleave([first.slice(places), others])];
  }

  /** An update runs a map function twice, and one success hides a failure. So a fault there lasts for the whole event. */
  private failures(): Choice[][] {
    const points = this.inTurn(this.serverMoments, callOf);
    const maps = groupBy(
      this.serverMoments.filter(({ label }) => label.startsWith('map:')),
      ({ after }) => after,
    );
    const mapsByEvent = new Map(maps.map((alike) => [alike[0]!.after, alike]));
    const errorsAt = (point: Moment): Choice[][] => {
      const together = point.label.startsWith('map:') ? mapsByEvent.get(point.after)! : [point];
      return (READ.test(point.label) ? [false] : [false, true]).map((tookEffect) =>
        together.map(({ after, tick }): Choice => ({ perturbation: 'api-error', after, tick, tookEffect })),
      );
    };
    // Each call has a conflict once, after all calls have had their first errors. Random trials have the others.
    const firsts = uniqueBy(points, callOf);
    return [
      ...firsts.flatMap(errorsAt),
      ...firsts.filter(isUpdate).map((point) => [conflictAt(point)]),
      ...points.slice(firsts.length).flatMap(errorsAt),
    ];
  }

  /** From an event to the next of its object, so that the two arrive as one. A deletion alone arrives as a tombstone. */
  private outages(): Choice[] {
    const { events } = this.terrain;
    const outages = events.flatMap(({ sequence, id, isDeletion, isWatched }, place) => {
      const distance = 1 + events.slice(place + 1, place + 1 + LONGEST_OUTAGE).findIndex((next) => next.id === id);
      if (!isWatched || (distance === 0 && !isDeletion)) return [];
      const rank = isDeletion ? Number(distance === 0) : 2;
      return { rank, choice: { perturbation: 'relist', after: sequence, tick: 0, events: distance } as const };
    });
    return outages
      .reverse()
      .sort((a, b) => a.rank - b.rank)
      .map(({ choice }) => choice);
  }

  /** Back to a version of an object that has been replaced, once all that came of its successor has been done. */
  private rewinds(): Choice[] {
    const { events } = this.terrain;
    const lastMoments = new Map(this.byEvent.map((alike) => [alike[0]!.after, alike.at(-1)!]));
    const successors = new Map<string, number>();
    const rewinds: { rank: number; choice: Choice }[] = [];
    for (let place = events.length - 1; place >= 0; place--) {
      const { sequence, id, isDeletion, isControlPlane, isWatched } = events[place]!;
      let end = successors.get(id);
      successors.set(id, place);
      if (end === undefined || !isWatched) continue;
      while (events[end + 1]?.isControlPlane) end++;
      const moment = lastMoments.get(events[end]!.sequence);
      const rank = isDeletion ? 0 : 1 + Number(isControlPlane);
      if (moment)
        rewinds.push({
          rank,
          choice: { perturbation: 'cache-rewind', after: moment.after, tick: moment.tick, to: sequence },
        });
    }
    return rewinds.sort((a, b) => a.rank - b.rank).map(({ choice }) => choice);
  }

  /** All the moments, the classes taking turns. The last of a class comes first, since no later event can hide its harm. */
  private inTurn(moments: readonly Moment[], classOf: (moment: Moment) => string): Moment[] {
    const random = new Random(this.seed);
    const classes = groupBy(moments, classOf).sort((a, b) => a.length - b.length);
    return interleave(classes.map((alike) => [...new Set([alike.at(-1)!, alike[0]!, ...random.shuffled(alike)])]));
  }
}

/** The verb and the kind, whatever came before. */
function callOf({ label }: Moment): string {
  return label.replace(/ after .*/, '');
}

export function isUpdate({ label }: Moment): boolean {
  return /^\w+: update /.test(label);
}

export function conflictAt({ after, tick }: Moment): Choice {
  return { perturbation: 'api-error', after, tick, tookEffect: false, conflict: true };
}

export function overlapAt({ after, tick }: Moment): Choice {
  return { perturbation: 'timing', after, tick, overlap: true };
}

export function early({ after, tick }: Moment): Choice {
  return { perturbation: 'timing', after, tick };
}
