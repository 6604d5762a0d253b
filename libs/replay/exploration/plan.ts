import { Random, type Choice, type Moment, type Perturbation } from '#runtime';
import { groupBy, interleave } from '../lists.js';

const MOST_ITEMS_PUT_FIRST = 6;
const MOST_EARLY_EVENTS = 500;
/** How many moments with the same label get a trial of their own. */
const MOST_PER_LABEL = 4;
/** A draw may disturb nothing, and would only repeat the calm trial. */
const MOST_DRAWS = 10;
const LAGS = [2, 5, 12, 40];

/** What the calm trial shows about where a perturbation can bite. */
export interface Terrain {
  moments: readonly Moment[];
  cachedKinds: readonly string[];
  longestList: number;
}

/**
 * The choices of every trial, from its number alone. Two trials in three go through the single disturbances, rarest
 * place first, because a one-call window is seldom hit by chance. The rest, and all later ones, combine them at random.
 */
export class Plan {
  private readonly singles: Choice[][];
  private readonly serverMoments: Moment[];
  private readonly byEvent: Moment[][];

  constructor(
    private readonly terrain: Terrain,
    private readonly perturbations: readonly Perturbation[],
    private readonly seed: number,
  ) {
    this.serverMoments = terrain.moments.filter(({ reachesServer }) => reachesServer);
    this.byEvent = groupBy(terrain.moments, ({ after }) => after);
    this.singles = interleave(perturbations.map((perturbation) => this.singlesOf(perturbation)));
  }

  choicesOf(trial: number): Choice[] {
    if (trial === 0 || this.perturbations.length === 0) return [];
    const single = trial % 3 === 0 ? undefined : this.singles[trial - 1 - Math.floor(trial / 3)];
    if (single) return single;
    const random = new Random(this.seed, trial);
    const certain = random.pick(this.perturbations);
    for (let draws = 0; draws < MOST_DRAWS; draws++) {
      const choices: Choice[] = [];
      for (const perturbation of this.perturbations) {
        if (perturbation === certain || random.chance(0.4)) choices.push(...this.randomOf(perturbation, random));
      }
      if (choices.length > 0) return choices;
    }
    return [];
  }

  private singlesOf(perturbation: Perturbation): Choice[][] {
    const { moments, cachedKinds, longestList } = this.terrain;
    switch (perturbation) {
      case 'list-order': {
        const firsts = Array.from(
          { length: Math.min(longestList - 1, MOST_ITEMS_PUT_FIRST) },
          (_, index) => ['first', index + 1] as const,
        );
        const orders = [['reversed', 0] as const, ['rotating', 0] as const, ...firsts];
        return longestList < 2 ? [] : orders.map(([order, value]) => [{ perturbation, order, value }]);
      }
      case 'timing':
        return [
          this.byEvent.slice(-MOST_EARLY_EVENTS).map(([first]) => ({ perturbation, after: first!.after, tick: 1 })),
          ...interleave([this.bursts().map((choice) => [choice]), this.races().map((choice) => [choice])]),
        ];
      case 'stale-cache': {
        const lags = cachedKinds.map((kind) => ({ perturbation, kind, ticks: LAGS.at(-1)! }));
        // A cache has caught up by the next rest, so most harm takes a second event before that.
        const bursts = this.perturbations.includes('timing') ? this.bursts() : [];
        return [...lags.map((lag) => [lag]), ...bursts.flatMap((burst) => lags.map((lag) => [burst, lag]))];
      }
      case 'restart':
        // Stopping at one read or the next comes to the same: what counts is the last write.
        return this.sample(moments, ({ label }) => / after .*|^idle$|^queue$/.exec(label)?.[0] ?? '').map(
          ({ after, tick }) => [{ perturbation, after, tick }],
        );
      case 'api-error':
        return this.sample(this.serverMoments, ({ label }) => label.replace(/ after .*/, '')).flatMap(
          ({ after, tick, label }) =>
            (/^\w+: (get|list) /.test(label) ? [false] : [false, true]).map((tookEffect) => [
              { perturbation, after, tick, tookEffect },
            ]),
        );
    }
  }

  /** The next event lands before this one is handled. The last events come first. */
  private bursts(): Choice[] {
    return this.followed(this.byEvent.map(([first]) => first!))
      .slice(-MOST_PER_LABEL)
      .reverse()
      .map(({ after }) => ({ perturbation: 'timing', after, tick: 1 }));
  }

  /** The next event lands between a reconcile's reads and one of its writes. */
  private races(): Choice[] {
    return this.sample(this.followed(this.serverMoments), ({ label }) => label).map(({ after, tick }) => ({
      perturbation: 'timing',
      after,
      tick,
    }));
  }

  /** Those with an event still to come. */
  private followed(moments: readonly Moment[]): Moment[] {
    const last = this.terrain.moments.at(-1)?.after;
    return moments.filter(({ after }) => after !== last);
  }

  /** A few moments of each class, taking turns. The last of a class comes first, since no later event can hide its harm. */
  private sample(moments: readonly Moment[], classOf: (moment: Moment) => string): Moment[] {
    const random = new Random(this.seed);
    const classes = groupBy(moments, classOf).sort((a, b) => a.length - b.length);
    return interleave(
      classes.map((alike) =>
        [...new Set([alike.at(-1)!, alike[0]!, ...random.shuffled(alike).slice(0, MOST_PER_LABEL)])].slice(
          0,
          MOST_PER_LABEL,
        ),
      ),
    );
  }

  private randomOf(perturbation: Perturbation, random: Random): Choice[] {
    const some = (moments: readonly Moment[], most: number): Moment[] =>
      Array.from({ length: random.int(1, most) }, () => random.pick(moments)).filter((moment) => moment !== undefined);
    switch (perturbation) {
      case 'list-order':
        return [
          {
            perturbation,
            order: random.pick(['shuffled', 'shuffled', 'first', 'rotating'] as const)!,
            value: random.int(0, 2 ** 30),
          },
        ];
      case 'timing': {
        const share = Math.min(random.pick([0.2, 0.5, 0.9])!, MOST_EARLY_EVENTS / this.byEvent.length);
        return this.byEvent
          .filter(() => random.chance(share))
          .map((moments) => ({
            perturbation,
            after: moments[0]!.after,
            tick: random.chance(0.3) ? 1 : random.pick(moments)!.tick,
          }));
      }
      case 'stale-cache':
        return this.terrain.cachedKinds
          .filter(() => random.chance(0.6))
          .map((kind) => ({ perturbation, kind, ticks: random.pick(LAGS)! }));
      case 'restart':
        return some(this.terrain.moments, 3).map(({ after, tick }) => ({ perturbation, after, tick }));
      case 'api-error':
        return some(this.serverMoments, 4).map(({ after, tick }) => ({
          perturbation,
          after,
          tick,
          tookEffect: random.chance(0.5),
        }));
    }
  }
}
