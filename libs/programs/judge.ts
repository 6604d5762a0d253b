import type { HistoryEvent } from '#events';
import { ranked, type Divergence, type ReconcilerModule } from '#replay';
import type { RunContext } from './context.js';
import { divergenceOf } from './divergence.js';
import { investigate } from './investigate.js';
import { FinalStates, type Outcome } from './oracles/final-states.js';
import { MissedReconciles } from './oracles/missed-reconcile.js';
import { driftSuspects } from './oracles/recorded-state.js';
import { RestartProber } from './oracles/restart-probe.js';
import { groupBy, type Account, type Suspect } from './oracles/suspect.js';
import { symptomSuspects } from './oracles/symptoms.js';
import { sideBySide } from './side-by-side.js';
import { runTrial, type Case, type Trial } from './trial.js';

/** How often a symptom that does not come back is looked into before it is put down to timing. */
const MAX_INVESTIGATIONS = 2;

/** Puts trials before the oracles, and keeps what holds up. */
export class Judge {
  readonly #prober: RestartProber;
  readonly #misses: MissedReconciles;
  readonly #finalStates: FinalStates;
  readonly #byKey = new Map<string, Divergence>();
  readonly #acquittals = new Map<string, Suspect[]>();
  #calm: Outcome | undefined;

  constructor(
    private readonly context: RunContext,
    private readonly module: ReconcilerModule,
  ) {
    this.#prober = new RestartProber(context);
    this.#misses = new MissedReconciles(context, this.#prober);
    this.#finalStates = new FinalStates(context, this.#prober);
  }

  get divergences(): Divergence[] {
    return ranked([...new Set(this.#byKey.values())]);
  }

  /** Symptoms that were seen and did not come back. */
  get unrepeated(): Account[] {
    return [...this.#acquittals].flatMap(([key, [first]]) => (this.#byKey.has(key) ? [] : [first!.account]));
  }

  async calm(trial: Trial, events: HistoryEvent[]): Promise<void> {
    const source = { events, choices: [] };
    const suspects = await this.#ownSuspects(trial, source, true);
    this.#calm = await this.#finalStates.outcomeOf(trial);
    if (this.#calm) suspects.push(...(await this.#finalStates.historySuspects(this.#calm, events)));
    await this.#try(suspects, source);
  }

  /** Runs cases side by side, each with the restart that its verdict will need. */
  async run(cases: Case[]): Promise<Trial[]> {
    return sideBySide(this.context, cases, async (source) => {
      const trial = await runTrial(this.context, source);
      if (trial.ending === 'rest') await this.#prober.prepare([trial.final.state]);
      return trial;
    });
  }

  /** A trial with the calm one's events. */
  async perturbed(trial: Trial, source: Case): Promise<void> {
    const suspects = await this.#ownSuspects(trial, source, false);
    const outcome = await this.#finalStates.outcomeOf(trial);
    if (this.#calm && outcome)
      suspects.push(...(await this.#finalStates.perturbationSuspects(this.#calm, outcome, source)));
    await this.#try(suspects, source);
  }

  /** A trial with events of its own, and so nothing to be compared with. */
  async alone(trial: Trial, source: Case): Promise<void> {
    await this.#try(await this.#ownSuspects(trial, source, false), source);
  }

  /** `recorded` is a state, as `exists` events. */
  async drift(recorded: HistoryEvent[]): Promise<void> {
    await this.#try(await driftSuspects(this.context, this.#prober, recorded), { events: recorded, choices: [] });
  }

  async #ownSuspects(trial: Trial, source: Case, thorough: boolean): Promise<Suspect[]> {
    const symptoms = await symptomSuspects(this.context, this.#prober, trial, source);
    return trial.ending === 'rest'
      ? [...symptoms, ...(await this.#misses.suspects(trial, source, thorough))]
      : symptoms;
  }

  async #try(suspects: Suspect[], source: Case): Promise<void> {
    const shown = new Set<Divergence>();
    for (const alike of groupBy(suspects, ({ key }) => key)) {
      const divergence = this.#byKey.get(alike[0]!.key) ?? (await this.#convict(alike, source));
      if (!divergence) continue;
      shown.add(divergence);
      for (const suspect of alike) this.#misses.confirmed(suspect);
    }
    for (const divergence of shown) divergence.trialsAffected++;
  }

  async #convict(alike: Suspect[], source: Case): Promise<Divergence | undefined> {
    const { key } = alike[0]!;
    for (const [index, suspect] of alike.entries()) {
      const acquittals = this.#acquittals.get(key) ?? [];
      if (acquittals.length >= MAX_INVESTIGATIONS) return undefined;
      const conviction = await investigate(suspect);
      if (!conviction) {
        this.#acquittals.set(key, [...acquittals, suspect]);
        continue;
      }
      const others = alike.slice(index + 1).map(({ account }) => account);
      const found = divergenceOf(this.module, this.context, conviction, others, source.events);
      const divergence = this.divergences.find(({ id }) => id === found.id) ?? found;
      this.#byKey.set(key, divergence);
      return divergence;
    }
    return undefined;
  }
}
