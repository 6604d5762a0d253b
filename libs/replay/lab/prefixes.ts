import type { Choice, Run, Schedule } from '#trial';

/** Each holds a paused run, so their number bounds the memory that they take. */
const MOST_PREFIXES = 8;

/** Until its first perturbation, a trial is the baseline. That part is run once, and the trials fork from it. */
export class Prefixes {
  private readonly paused = new Map<number, Run | undefined>();
  private readonly stepOf = new Map<number, number>();
  private readonly spacing: number;

  constructor(
    { steps }: Schedule,
    private readonly newBaseline: () => Run,
  ) {
    for (const [index, { event }] of steps.entries())
      if (!this.stepOf.has(event.sequence)) this.stepOf.set(event.sequence, index);
    this.spacing = Math.ceil(steps.length / MOST_PREFIXES);
  }

  async longestFor(choices: readonly Choice[], orderFreeSteps: number): Promise<Run | undefined> {
    let steps = Infinity;
    for (const choice of choices) {
      if (choice.perturbation === 'list-order') steps = Math.min(steps, orderFreeSteps);
      else {
        const step = choice.perturbation === 'stale-cache' ? 0 : (this.stepOf.get(choice.after) ?? 0);
        steps = Math.min(steps, step - (step % this.spacing));
      }
    }
    if (!(steps > 0 && steps < Infinity)) return undefined;
    if (!this.paused.has(steps)) this.paused.set(steps, await this.runUpTo(steps));
    return this.paused.get(steps);
  }

  /** A perturbed trial gives up on a known loop sooner, so a prefix with one would not be its own. */
  private async runUpTo(steps: number): Promise<Run | undefined> {
    const run = this.newBaseline();
    for await (const checkpoint of run.stepwise()) {
      if (checkpoint.suspended.size > 0) return undefined;
      if (run.applied >= steps) return run;
    }
    return undefined;
  }
}
