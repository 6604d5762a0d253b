import { Random, type Choice, type Moment, type Perturbation } from '#trial';
import type { Coverage } from '../report.js';
import { conflictAt, early, isUpdate, LAGS, MOST_EARLY_EVENTS, overlapAt, Points, type Terrain } from './points.js';

/** A draw may disturb nothing, and would only repeat the baseline. */
const MOST_DRAWS = 10;
const FAULTS_IN_SLOW_TRIAL = 3;
/** Later trials are not counted towards coverage, which has long stopped growing by then. */
const MOST_TRIALS_COUNTED = 5000;
/** Every so many trials, one is a combination. */
const ROUND = 4;
/** A crash or a failure can come at every write, so these get two turns to the others' one. */
const TWO_TURNS = new Set<Perturbation>(['restart', 'api-error']);
const RARE = new Set<Perturbation>(['relist', 'cache-rewind']);

/**
 * The choices of every trial, from its number alone. Three trials in four go through the single disturbances, at every
 * point in turn, because a one-call window is seldom hit by chance. The others, and all later ones, combine them at random.
 */
export class Plan {
  private readonly points: Points;
  private readonly singles: Choice[][];

  constructor(
    private readonly terrain: Terrain,
    private readonly perturbations: readonly Perturbation[],
    private readonly seed: number,
    /** Trials take seconds. The first ones then try each perturbation by itself, at several points. */
    private readonly isSparing = false,
  ) {
    this.points = new Points(terrain, perturbations, seed);
    const turns = perturbations.flatMap((perturbation, place) =>
      this.points.singlesOf(perturbation).map((choices, index) => ({
        choices,
        turn: (TWO_TURNS.has(perturbation) ? Math.floor(index / 2) : index) + place / perturbations.length,
      })),
    );
    this.singles = turns.sort((a, b) => a.turn - b.turn).map(({ choices }) => choices);
  }

  choicesOf(trial: number): Choice[] {
    if (trial === 0 || this.perturbations.length === 0) return [];
    const random = new Random(this.seed, trial);
    const firstRound = this.isSparing ? this.perturbations : [];
    const alone = firstRound[trial - 1];
    if (alone) return this.broadly(alone, random);
    const nth = trial - firstRound.length;
    const single = nth % ROUND === 0 ? undefined : this.singles[nth - 1 - Math.floor(nth / ROUND)];
    if (single) return single;
    const certain = random.pick(this.perturbations);
    for (let draws = 0; draws < MOST_DRAWS; draws++) {
      const choices: Choice[] = [];
      for (const perturbation of this.perturbations) {
        if (perturbation === certain || random.chance(RARE.has(perturbation) ? 0.1 : 0.4))
          choices.push(...this.randomOf(perturbation, random));
      }
      if (choices.length > 0) return choices;
    }
    return [];
  }

  /** How many points each perturbation has, and at how many the first so many trials have it. */
  coverage(trials: number): Coverage['faults'] {
    const { moments, cachedKinds, listLengths } = this.terrain;
    const { points } = this;
    const tried = new Set<string>();
    for (let trial = 1; trial < Math.min(trials, MOST_TRIALS_COUNTED); trial++)
      for (const choice of this.choicesOf(trial)) tried.add(`${choice.perturbation} ${nameOf(choice)}`);
    const names: Record<Perturbation, () => readonly string[]> = {
      // One order holds for every List of its trial.
      'list-order': () => listLengths.map(() => ''),
      timing: () => points.followed(points.racing).map(nameOf),
      'stale-cache': () => cachedKinds,
      restart: () => points.restarts(moments).map(nameOf),
      'api-error': () => points.serverMoments.map(nameOf),
      relist: () => [...new Set(points.singlesOf('relist').flat().map(nameOf))],
      'cache-rewind': () => [...new Set(points.singlesOf('cache-rewind').flat().map(nameOf))],
    };
    const countOf = (perturbation: Perturbation): { points: number; tried: number } => {
      const all = names[perturbation]();
      return { points: all.length, tried: all.filter((point) => tried.has(`${perturbation} ${point}`)).length };
    };
    return Object.fromEntries(this.perturbations.map((name) => [name, countOf(name)]));
  }

  private broadly(perturbation: Perturbation, random: Random): Choice[] {
    const { serverMoments } = this.points;
    if (perturbation === 'list-order') return [{ perturbation, order: 'reversed', value: 0 }];
    if (perturbation === 'stale-cache')
      return this.terrain.cachedKinds.map((kind) => ({ perturbation, kind, ticks: random.pick(LAGS)! }));
    if (perturbation !== 'restart' && perturbation !== 'api-error') return this.points.singlesOf(perturbation)[0] ?? [];
    // The last write of all comes first, since no later event can hide its harm.
    const others = random.shuffled(perturbation === 'restart' ? this.terrain.moments : serverMoments);
    return [...new Set([...serverMoments.slice(-1), ...others])]
      .slice(0, FAULTS_IN_SLOW_TRIAL)
      .map(({ after, tick }, index) =>
        perturbation === 'restart'
          ? { perturbation, after, tick }
          : { perturbation, after, tick, tookEffect: index % 2 === 1 },
      );
  }

  private randomOf(perturbation: Perturbation, random: Random): Choice[] {
    const { byEvent, serverMoments } = this.points;
    const { moments, events } = this.terrain;
    const some = (among: readonly Moment[], most: number): Moment[] =>
      Array.from({ length: random.int(1, most) }, () => random.pick(among)).filter((moment) => moment !== undefined);
    switch (perturbation) {
      case 'list-order': {
        const order = random.pick(['shuffled', 'shuffled', 'first', 'rotating'] as const)!;
        return [{ perturbation, order, value: random.int(0, 2 ** 30) }];
      }
      case 'timing': {
        const share = Math.min(random.pick([0.2, 0.5, 0.9])!, MOST_EARLY_EVENTS / byEvent.length);
        return byEvent
          .filter(() => random.chance(share))
          .map((alike) => (random.chance(0.3) ? alike[0] : random.pick(alike))!)
          .map((moment) => (moment.mayOverlap && random.chance(0.5) ? overlapAt(moment) : early(moment)));
      }
      case 'stale-cache':
        return this.terrain.cachedKinds
          .filter(() => random.chance(0.6))
          .map((kind) => ({ perturbation, kind, ticks: random.pick(LAGS)! }));
      case 'restart':
        return some(moments, 3).map(({ after, tick }) =>
          random.chance(0.5) ? { perturbation, after, tick } : { perturbation, after, tick, events: random.int(0, 3) },
        );
      case 'api-error':
        return some(serverMoments, 4).map((moment) => {
          const { after, tick } = moment;
          const outcome = random.int(0, isUpdate(moment) ? 2 : 1);
          return outcome === 2 ? conflictAt(moment) : { perturbation, after, tick, tookEffect: outcome === 0 };
        });
      case 'relist': {
        const event = random.pick(events);
        return event ? [{ perturbation, after: event.sequence, tick: 0, events: random.int(1, 3) }] : [];
      }
      case 'cache-rewind':
        return some(moments, 1).flatMap(({ after, tick }) => {
          const place = events.findIndex(({ sequence }) => sequence === after);
          const target = events[Math.max(0, place - random.int(0, 4))];
          return place >= 0 && target ? { perturbation, after, tick, to: target.sequence } : [];
        });
    }
  }
}

function nameOf(point: Choice | Moment): string {
  if ('to' in point) return String(point.to);
  if ('tick' in point) return `${point.after} ${point.tick}`;
  return 'kind' in point ? point.kind : '';
}
