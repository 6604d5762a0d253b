import type { HistoryEvent } from '#events';
import { groupKind, refId } from '#kube';
import { FieldSet } from '#oracles';
import { isControlPlane } from '#runtime';
import type { RunContext } from '../context.js';
import { eventsUpTo, runTrial, type Case, type Checkpoint, type Trial } from '../trial.js';
import type { Mismatch } from './differences.js';
import { explainMiss, outlineMiss, type Miss } from './miss-cause.js';
import type { RestartProber } from './restart-probe.js';
import { Subjects } from './subjects.js';
import { distinctRefs, groupBy, type Suspect } from './suspect.js';

const MAX_PROBED_RESTS = 24;
const MAX_ROLLBACKS = 8;
const FOLLOW_UP_MS = 5000;

/** Relying on the control plane's own follow-up is how most controllers see their Pods change. */
function isFollowedUp({ steps, checkpoints }: Trial, index: number): boolean {
  const [last, next] = [index, index + 1].map((at) => steps[(checkpoints[at]?.landed ?? 0) - 1]);
  return (
    !!last?.time &&
    !!next?.time &&
    isControlPlane(next.actor) &&
    Date.parse(next.time) - Date.parse(last.time) <= FOLLOW_UP_MS
  );
}

function restsToProbe(context: RunContext, trial: Trial): number[] {
  const rests = trial.checkpoints.map((_, index) => index).filter((index) => index > 0 && !isFollowedUp(trial, index));
  if (rests.length <= MAX_PROBED_RESTS) return rests;
  context.warnings.add(
    `The program was restarted at ${MAX_PROBED_RESTS} of ${rests.length} rests, so a miss that a later event soon mended may not show.`,
  );
  return Array.from(
    { length: MAX_PROBED_RESTS },
    (_, nth) => rests[Math.ceil(((nth + 1) * rests.length) / MAX_PROBED_RESTS) - 1]!,
  );
}

/** Finds what a restart would change, since when, and after which event. */
export class MissedReconciles {
  /** Fields that are already accounted for, with their suspect. */
  readonly #known: { fields: FieldSet; suspect: Suspect }[] = [];
  readonly #fields = new WeakMap<Suspect, FieldSet>();

  constructor(
    private readonly context: RunContext,
    private readonly prober: RestartProber,
  ) {}

  /** `thorough` probes along the way too, and so sees misses that later events happen to mend. */
  async suspects(trial: Trial, source: Case, thorough: boolean): Promise<Suspect[]> {
    const last = trial.checkpoints.length - 1;
    const rests = thorough ? restsToProbe(this.context, trial) : [last].filter((index) => index > 0);
    await this.prober.prepare(rests.map((index) => trial.checkpoints[index]!.state));
    const suspects: Suspect[] = [];
    let [cleanAt, open] = [0, new FieldSet()];
    for (const index of rests) {
      const stale = await this.#staleAt(trial, index);
      let fresh = stale.filter((mismatch) => !open.overlaps(mismatch));
      for (const { fields, suspect } of thorough ? [] : this.#known) {
        if (fresh.some((mismatch) => fields.overlaps(mismatch))) suspects.push(suspect);
        fresh = fresh.filter((mismatch) => !fields.overlaps(mismatch));
      }
      while (fresh.length > 0) {
        const since = await this.#firstStale(trial, fresh[0]!, cleanAt, index);
        const staleThen = new FieldSet([fresh[0]!, ...(await this.#staleAt(trial, since))]);
        const staleEarlier = new FieldSet(since > 0 ? await this.#staleAt(trial, since - 1) : []);
        const together = fresh.filter(
          (one) => one === fresh[0] || (staleThen.overlaps(one) && !staleEarlier.overlaps(one)),
        );
        fresh = fresh.filter((mismatch) => !together.includes(mismatch));
        // With no event before it, the second start merely does something that the first did not.
        if (since > 0) suspects.push(...(await this.#suspectsAt(trial, source, since, together, rests)));
      }
      [cleanAt, open] = [index, new FieldSet(stale)];
    }
    return suspects;
  }

  /** Says that a suspect held up, so that its fields need not be traced again. */
  confirmed(suspect: Suspect): void {
    const fields = this.#fields.get(suspect);
    if (fields) this.#known.push({ fields, suspect });
  }

  async #staleAt(trial: Trial, index: number): Promise<Mismatch[]> {
    return (await this.prober.probe(trial.checkpoints[index]!.state)).stale;
  }

  async #firstStale(trial: Trial, mismatch: Mismatch, cleanAt: number, staleAt: number): Promise<number> {
    const isStale = async (index: number): Promise<boolean> =>
      new FieldSet(await this.#staleAt(trial, index)).overlaps(mismatch);
    while (staleAt - cleanAt > 1) {
      const middle = (cleanAt + staleAt) >> 1;
      if (await isStale(middle)) staleAt = middle;
      else cleanAt = middle;
    }
    return cleanAt === 0 && (await isStale(0)) ? 0 : staleAt;
  }

  async #suspectsAt(
    trial: Trial,
    source: Case,
    since: number,
    mismatches: Mismatch[],
    rests: number[],
  ): Promise<Suspect[]> {
    const [before, at] = [trial.checkpoints[since - 1]!, trial.checkpoints[since]!];
    const probe = await this.prober.probe(at.state);
    const subjects = new Subjects(trial, probe.run);
    const steps = trial.steps.slice(before.landed, at.landed).filter((event) => !trial.skipped.has(event));
    const suspects: Suspect[] = [];
    for (const stale of groupBy(mismatches, ({ ref }) => groupKind(subjects.of(ref)))) {
      const fields = new FieldSet(stale);
      const trigger = await this.#triggerAmong(
        steps.filter(({ ref }) => trial.traffic.touched.has(groupKind(ref))),
        before,
        at,
        fields,
      );
      if (!trigger) continue;
      let healedBy: HistoryEvent | undefined;
      for (const index of rests.filter((rest) => rest > since))
        if (!healedBy && !(await this.#staleAt(trial, index)).some((mismatch) => fields.overlaps(mismatch)))
          healedBy = trial.steps[trial.checkpoints[index]!.landed - 1];
      const miss: Miss = {
        trial,
        before,
        at,
        steps,
        stale,
        trigger,
        healedBy,
        subjects: distinctRefs(stale.map(({ ref }) => subjects.of(ref))),
      };
      const account = outlineMiss(miss);
      const suspect: Suspect = {
        key: ['missed', account.cause, account.subjectKind, account.triggerKind].join(),
        account,
        case: { events: eventsUpTo(source.events, at.landed), choices: source.choices },
        shows: (candidate) => this.#shows(candidate, fields),
        explain: (confirmed) => explainMiss(this.context, miss, confirmed),
      };
      this.#fields.set(suspect, fields);
      suspects.push(suspect);
    }
    return suspects;
  }

  /** Of events that landed together, the one whose undoing leaves nothing stale. */
  async #triggerAmong(
    events: HistoryEvent[],
    before: Checkpoint,
    at: Checkpoint,
    fields: FieldSet,
  ): Promise<HistoryEvent | undefined> {
    const lastOfEach = groupBy(events, ({ ref }) => refId(ref))
      .map((group) => group.at(-1)!)
      .sort((a, b) => b.sequence - a.sequence);
    for (const event of lastOfEach.length > 1 ? lastOfEach.slice(0, MAX_ROLLBACKS) : []) {
      const state = at.state.fork();
      state.restore(event.ref, event.ref, before.state.get(event.ref, event.ref));
      if (!(await this.prober.probe(state)).stale.some((mismatch) => fields.overlaps(mismatch))) return event;
    }
    return lastOfEach[0];
  }

  async #shows(candidate: Case, fields: FieldSet): Promise<boolean> {
    const { ending, final } = await runTrial(this.context, candidate, { patient: true });
    return (
      ending === 'rest' && (await this.prober.probe(final.state)).stale.some((mismatch) => fields.overlaps(mismatch))
    );
  }
}
