import type { Choice } from '#runtime';
import type { Schedule } from '../scenario/schedule.js';
import type { Trial } from './trial.js';

/** Each holds a paused trial, so their number bounds the memory that they take. */
const MOST_PREFIXES = 8;

/** Until its first choice bites, a trial is the calm trial. That part is run once, and the trials fork from it. */
export class Prefixes {
  private readonly paused = new Map<number, Trial | undefined>();
  private readonly stepOf = new Map<number, number>();
  private readonly spacing: number;

  constructor(
    { steps }: Schedule,
    private readonly runCalm: (steps: number) => Promise<Trial | undefined>,
  ) {
    steps.forEach(({ event }, index) => this.stepOf.has(event.sequence) || this.stepOf.set(event.sequence, index));
    this.spacing = Math.ceil(steps.length / MOST_PREFIXES);
  }

  async longestFor(choices: readonly Choice[], calm: Trial): Promise<Trial | undefined> {
    let steps = Infinity;
    for (const choice of choices) {
      if (choice.perturbation === 'list-order') steps = Math.min(steps, calm.orderFreeSteps);
      else {
        const step = choice.perturbation === 'stale-cache' ? 0 : (this.stepOf.get(choice.after) ?? 0);
        steps = Math.min(steps, step - (step % this.spacing));
      }
    }
    if (!(steps > 0 && steps < Infinity)) return undefined;
    if (!this.paused.has(steps)) this.paused.set(steps, await this.runCalm(steps));
    return this.paused.get(steps);
  }
}
