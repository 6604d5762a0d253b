import { groupBy, interleave, Random, type Choice, type Moment, type Perturbation } from '#trial';
import type { Coverage } from '../report.js';

const MOST_ITEMS_PUT_FIRST = 6;
const MOST_EARLY_EVENTS = 500;
/** How many moments with the same label get a trial of their own. */
const MOST_PER_LABEL = 4;
/** A draw may disturb nothing, and would only repeat the baseline. */
const MOST_DRAWS = 10;
const FAULTS_IN_SLOW_TRIAL = 3;
/** Later trials are not counted towards coverage, which has long stopped growing by then. */
const MOST_TRIALS_COUNTED = 5000;
const LAGS = [2, 5, 12, 40];

/** What the baseline shows about where a perturbation can come. */
export interface Terrain {
  moments: readonly Moment[];
  cachedKinds: readonly string[];
  /** Of each List that has an order. */
  listLengths: readonly number[];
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
    /** Trials take seconds. The first ones then try each perturbation by itself, at several points. */
    private readonly isSparing = false,
  ) {
    this.serverMoments = terrain.moments.filter(({ reachesServer }) => reachesServer);
    this.byEvent = groupBy(terrain.moments, ({ after }) => after);
    this.singles = interleave(perturbations.map((perturbation) => this.singlesOf(perturbation)));
  }

  choicesOf(trial: number): Choice[] {
    if (trial === 0 || this.perturbations.length === 0) return [];
    const random = new Random(this.seed, trial);
    const firstRound = this.isSparing ? this.perturbations : [];
    const alone = firstRound[trial - 1];
    if (alone) return this.broadly(alone, random);
    const nth = trial - firstRound.length;
    const single = nth % 3 === 0 ? undefined : this.singles[nth - 1 - Math.floor(nth / 3)];
    if (single) return single;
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

  /** How many points each perturbation has, and at how many the first so many trials have it. */
  coverage(trials: number): Coverage['faults'] {
    const { moments, cachedKinds, listLengths } = this.terrain;
    const nameOf = (point: Choice | Moment): string =>
      'tick' in point ? `${point.after} ${point.tick}` : 'kind' in point ? point.kind : '';
    const tried = new Set<string>();
    for (let trial = 1; trial < Math.min(trials, MOST_TRIALS_COUNTED); trial++)
      for (const choice of this.choicesOf(trial)) tried.add(`${choice.perturbation} ${nameOf(choice)}`);
    const points: Record<Perturbation, readonly string[]> = {
      // One order holds for every List of its trial.
      'list-order': listLengths.map(() => ''),
      timing: this.followed(moments).map(nameOf),
      'stale-cache': cachedKinds,
      restart: moments.map(nameOf),
      'api-error': this.serverMoments.map(nameOf),
    };
    const countOf = (name: Perturbation): { points: number; tried: number } => ({
      points: points[name].length,
      tried: points[name].filter((point) => tried.has(`${name} ${point}`)).length,
    });
    return Object.fromEntries(this.perturbations.map((name) => [name, countOf(name)]));
  }

  private broadly(perturbation: Perturbation, random: Random): Choice[] {
    if (perturbation === 'list-order') return [{ perturbation, order: 'reversed', value: 0 }];
    if (perturbation === 'stale-cache')
      return this.terrain.cachedKinds.map((kind) => ({ perturbation, kind, ticks: random.pick(LAGS)! }));
    if (perturbation === 'timing') return this.singlesOf(perturbation)[0] ?? [];
    // The last write of all comes first, since no later event can hide its harm.
    const moments = [
      ...this.serverMoments.slice(-1),
      ...random.shuffled(perturbation === 'restart' ? this.terrain.moments : this.serverMoments),
    ];
    return [...new Set(moments)]
      .slice(0, FAULTS_IN_SLOW_TRIAL)
      .map(({ after, tick }, index) =>
        perturbation === 'restart'
          ? { perturbation, after, tick }
          : { perturbation, after, tick, tookEffect: index % 2 === 1 },
      );
  }

  private singlesOf(perturbation: Perturbation): Choice[][] {
    const { moments, cachedKinds, listLengths } = this.terrain;
    const longestList = listLengths.reduce((most, length) => Math.max(most, length), 0);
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
          this.byEvent
            .slice(-MOST_EARLY_EVENTS)
            .map(([first]) => ({ perturbation, after: first!.after, tick: first!.tick })),
          ...interleave([this.bursts().map((choice) => [choice]), this.races().map((choice) => [choice])]),
        ];
      case 'stale-cache': {
        const lags = cachedKinds.map((kind) => ({ perturbation, kind, ticks: LAGS.at(-1)! }));
        // A cache has caught up by the next checkpoint, so most harm takes a second event before that.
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

  /** The next event comes before this one is handled. The last events come first. */
  private bursts(): Choice[] {
    return this.followed(this.byEvent.map(([first]) => first!))
      .slice(-MOST_PER_LABEL)
      .reverse()
      .map(({ after, tick }) => ({ perturbation: 'timing', after, tick }));
  }

  /** The next event comes between a reconcile's reads and one of its writes. */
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
            tick: (random.chance(0.3) ? moments[0] : random.pick(moments))!.tick,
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
