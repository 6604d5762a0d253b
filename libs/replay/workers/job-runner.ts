import type { HistoryEvent } from '#events';
import { formatRef } from '#kube';
import { InputError } from '#limits';
import { finalStateOf, seesInside, type DivergenceKind, type FieldChange, type Finding } from '#oracles';
import { groupBy, Notes, type Choice } from '#trial';
import { celInvariant } from '../cel-invariant.js';
import { divergenceOf, gravest, idOfFinding, type Explained } from '../divergence.js';
import { fidelityOf } from '../exploration/fidelity.js';
import { hitsOf, mergeHits } from '../exploration/hits.js';
import { staleValues } from '../exploration/passing-states.js';
import { Plan } from '../exploration/plan.js';
import { reachedBeyond, scenesOf } from '../exploration/scenes.js';
import { caseOf, shrinkDivergence, traceOf, type Shrunk } from '../exploration/shrinking.js';
import { fingerprintOf, survey, terrainOf } from '../exploration/survey.js';
import { finalChanges, rehearse } from '../exploration/upgrade.js';
import { whatIfEndings } from '../exploration/what-if.js';
import { ATTEMPTS, check, Judge } from '../lab/judge.js';
import { Lab } from '../lab/lab.js';
import type { Case, Chosen, LabSession, Subject } from '../lab/setting.js';
import type { Coverage, Divergence, Fidelity, Reproduction, UpgradeStep } from '../report.js';
import type {
  Hit,
  Learned,
  Outcome,
  RealTrial,
  ReplayJob,
  Scene,
  Scenes,
  Site,
  Survey,
  TaskName,
  Tasks,
  TrialBatch,
} from './tasks.js';

const MOST_WIDENINGS = 5;
const MOST_EVENTS_RUN_TWICE = 300;

/** Does the tasks of one job in this thread. */
export class JobRunner implements Tasks {
  readonly session: LabSession = { notes: new Notes(), work: 0 };
  private readonly labs: Lab[];
  private readonly lab: Lab;
  private readonly judge: Judge;
  private readonly plans = new WeakMap<Lab, Plan>();
  private latestScene: { name: string; lab: Lab } | undefined;
  /** What each site showed, where running it again would not show the same. */
  private readonly shown = new Map<string, Finding[]>();

  constructor(
    private readonly job: ReplayJob,
    subjects: readonly Subject[],
  ) {
    const { scenario, definitions, invariants, expect, standIns, seed } = job;
    const given = {
      seed,
      events: scenario.events,
      identities: scenario.identities,
      definitions,
      invariants,
      expect,
      standIns,
    };
    this.labs = subjects.map((subject) => new Lab(subject, this.session, given, { sharesPrefixes: true }));
    this.lab = this.labs[0]!;
    this.judge = new Judge(job.namespaces);
  }

  async run(name: TaskName, args: unknown[]): Promise<Outcome<unknown>> {
    try {
      const value = await (this[name] as (...values: unknown[]) => Promise<unknown>)(...args);
      return { ...this.learned(), value };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { ...this.learned(), refusal: error.message };
    }
  }

  learned(): Learned {
    const { kinds, warnings, doubts, notChecked, accepted, matched } = this.session.notes;
    for (const rule of this.job.invariants) for (const text of celInvariant(rule).warnings) warnings.add(text);
    const flaky = [...this.judge.flaky].map(([id, { finding }]): [string, string] => [id, flakyNote(finding)]);
    return {
      kinds: [...kinds],
      warnings: [...warnings],
      doubts: [...doubts],
      notChecked: [...notChecked],
      accepted: [...accepted],
      matched: [...matched],
      flaky,
    };
  }

  survey(): Promise<Survey> {
    return survey(this.lab, this.job);
  }

  async scenes(trials: number): Promise<Scenes> {
    return scenesOf(await this.lab.baseline(), this.job.scenario.events, trials);
  }

  async isDeterministic(places: Scene['places']): Promise<boolean> {
    // The start of a long history shows it as well as the whole.
    const { events } = this.job.scenario;
    const lab = this.labAt({
      places:
        events.length > MOST_EVENTS_RUN_TWICE
          ? (places ?? [...events.keys()].slice(0, MOST_EVENTS_RUN_TWICE))
          : undefined,
    });
    return fingerprintOf((await lab.baseline()).seen) === fingerprintOf((await lab.run({})).seen);
  }

  fidelity(): Promise<Fidelity | undefined> {
    return fidelityOf(this.lab, this.job.scenario);
  }

  async faultsTried(scenes: Scene[]): Promise<Coverage['faults']> {
    const faults: Coverage['faults'] = {};
    for (const { places, trials } of scenes) {
      const counts = (await this.planOf(this.labAt({ places }))).coverage(trials);
      for (const name of this.job.perturbations) {
        const [sum, more] = [faults[name] ?? { points: 0, tried: 0 }, counts[name]!];
        faults[name] = { points: sum.points + more.points, tried: sum.tried + more.tried };
      }
    }
    return faults;
  }

  async trials(batch: TrialBatch): Promise<Hit[]> {
    const { places } = batch;
    const lab = this.labAt({ places });
    const hits = await this.explore(lab, batch, { places });
    if (!places || hits.length === 0) return hits;
    // What a slice shows without a fault is for the baseline of the whole history to say.
    const usual = await this.explore(lab, { from: 0, to: 1 }, { places });
    return hits.filter((hit) => !usual.some(({ id, severity }) => id === hit.id && severity === hit.severity));
  }

  cut({ places, trials }: Scene): Promise<Hit[]> {
    return this.explore(this.labAt({ places }), { from: 0, to: trials }, { places });
  }

  async passingState(places: number[]): Promise<Hit[]> {
    const lab = this.labAt({ places });
    const findings = await this.judge.verdictOn(await staleValues(lab), lab, []);
    const site: Site = { trial: 0, places, isPassing: true };
    if (lab.subject.memo) this.shown.set(JSON.stringify(site), findings);
    return hitsOf(lab.subject.driver.name, findings, site, []).map((hit) => ({ ...hit, severity: 'warning' }));
  }

  endings(most: number): Promise<HistoryEvent[][]> {
    return whatIfEndings(this.lab, most);
  }

  async whatIf(endings: HistoryEvent[][], trials: number): Promise<Hit[]> {
    const labs = endings.map((ending) => this.labAt({ ending }));
    await this.lab.sideBySide(labs, (lab) => lab.baseline());
    const hits: Hit[] = [];
    for (const [index, lab] of labs.entries())
      hits.push(...(await this.explore(lab, { from: 0, to: trials }, { ending: endings[index] })));
    return hits;
  }

  drift(): Promise<Hit[]> {
    return this.explore(this.labAt({ drift: true }), { from: 0, to: 1 }, { drift: true });
  }

  async explain({ id, site }: Hit): Promise<Explained | undefined> {
    const choices = await this.choicesOf(this.labAt({ ...site, added: undefined }), site.trial);
    const lab = this.labAt(site);
    const findings =
      this.shown.get(JSON.stringify(site)) ?? (await this.judge.verdictOn(await check(lab, choices), lab, choices));
    const alike = findings.filter((finding) => idOfFinding(lab.subject.driver.name, finding) === id);
    return alike.length > 0 ? explained(alike, lab, choices) : undefined;
  }

  shrink(explained: Explained): Promise<Shrunk> {
    return shrinkDivergence(this.lab, explained);
  }

  async reproduce(reproduction: Reproduction): Promise<Divergence[]> {
    const { choices } = reproduction;
    const { driver, memo } = this.lab.subject;
    const divergences: Divergence[] = [];
    for (let attempts = memo ? ATTEMPTS : 1; attempts > 0 && divergences.length === 0; attempts--) {
      const lab = this.lab.withCase(caseOf(reproduction));
      const findings = await this.judge.verdictOn(await check(lab, choices), lab, choices);
      const trace = findings.length > 0 ? (await traceOf(lab, choices))?.lines : undefined;
      for (const alike of groupBy(findings, (finding) => idOfFinding(driver.name, finding)))
        divergences.push({ ...(await explained(alike, lab, choices)).divergence, trace, minimal: undefined });
    }
    return divergences;
  }

  async onRealCluster(reproduction: Chosen, kinds: DivergenceKind[]): Promise<RealTrial> {
    const { choices } = reproduction;
    const { driver, memo } = this.lab.subject;
    // The excuses have been tried already, and make up inputs that a real server may refuse.
    const lab = this.lab.withCase(caseOf(reproduction), { patient: memo !== undefined, isHasty: true });
    const trial = await lab.trial(choices);
    const findings: Finding[] = [];
    for (const kind of kinds) findings.push(...(await check(lab, choices, kind, trial)));
    // A probe of one key is simulated. Its miss counts only if the key, once woken, did change the real cluster.
    const { reconciles } = (await finalStateOf(trial)).seen;
    const isBorneOut = ({ kind, subject, fromMs }: Finding): boolean =>
      kind !== 'missed-reconcile' ||
      !seesInside(driver) ||
      reconciles.some(({ key, startedMs, writes }) => key.ref === subject && startedMs > fromMs && writes.length > 0);
    const found = groupBy(findings.filter(isBorneOut), (finding) => idOfFinding(driver.name, finding)).map(
      (alike) => divergenceOf(alike, driver, lab.given, choices).divergence,
    );
    return { found: found.map(({ id, summary }) => ({ id, summary })), reconciles: trial.seen.reconcileCount };
  }

  finalChanges(): Promise<FieldChange[]> {
    return finalChanges(this.lab, this.labs.at(-1)!);
  }

  rehearse(index: number, isRollback: boolean): Promise<UpgradeStep> {
    return rehearse(this.labs[index]!, this.labs[index + 1]!, isRollback, new Judge());
  }

  private async explore(lab: Lab, { from, to }: TrialBatch, place?: Omit<Site, 'trial'>): Promise<Hit[]> {
    const plan = to > 1 ? await this.planOf(lab) : undefined;
    const numbers = Array.from({ length: to - from }, (_, index) => from + index);
    const choicesOf = (trial: number): Choice[] => plan?.choicesOf(trial) ?? [];
    const hits: Hit[] = [];
    const { driver, memo } = lab.subject;
    for (const group of groupBy(numbers, (trial) => Math.floor((trial - from) / (2 * (driver.parallel ?? 1) - 1)))) {
      const results = await lab.sideBySide(group, (trial) => this.widened(lab, { trial, ...place }, choicesOf(trial)));
      for (const result of results.filter(({ found }) => found.length > 0)) {
        const { site } = result;
        const findings = await this.judge.verdictOn(result.found, result.lab, choicesOf(site.trial));
        if (memo) this.shown.set(JSON.stringify(site), findings);
        hits.push(...hitsOf(driver.name, findings, site, choicesOf(site.trial)));
      }
    }
    return mergeHits(hits);
  }

  private async choicesOf(lab: Lab, trial: number): Promise<Choice[]> {
    return trial === 0 ? [] : (await this.planOf(lab)).choicesOf(trial);
  }

  private async planOf(lab: Lab): Promise<Plan> {
    const plan =
      this.plans.get(lab) ??
      new Plan(await terrainOf(lab), this.job.perturbations, this.job.seed, lab.subject.memo !== undefined);
    this.plans.set(lab, plan);
    return plan;
  }

  /** A slice that a trial reaches out of is widened, and the trial is run again. */
  private async widened(
    scene: Lab,
    site: Site,
    choices: Choice[],
  ): Promise<{ lab: Lab; site: Site; found: Finding[] }> {
    const { places } = site;
    let lab = scene;
    let trial = await lab.trial(choices);
    const added: number[] = [];
    const last = places?.at(-1) ?? 0;
    // A history that is only cut short lacks nothing but its future.
    const isSlice = places !== undefined && places.length <= last && choices.length > 0;
    for (let round = 0; isSlice && round < MOST_WIDENINGS; round++) {
      const usual = (await scene.baseline()).seen;
      const more = reachedBeyond(trial.seen, usual, [...places, ...added], this.job.scenario.events);
      if (more.length === 0) break;
      added.push(...more);
      lab = this.labAt({ ...site, added });
      trial = await lab.trial(choices);
    }
    return {
      lab,
      site: added.length > 0 ? { ...site, added } : site,
      found: await check(lab, choices, undefined, trial),
    };
  }

  private labAt({ ending, drift, places, added }: Omit<Site, 'trial'>): Lab {
    const { events, recorded, endTime: time } = this.job.scenario;
    const only = (chosen: number[]): Partial<Case> => ({ events: chosen.map((place) => events[place]!) });
    if (places && added) return this.lab.withCase(only([...places, ...added].sort((a, b) => a - b)));
    if (places) {
      const name = places.join();
      if (this.latestScene?.name !== name)
        this.latestScene = { name, lab: this.lab.withCase(only(places), { sharesPrefixes: true }) };
      return this.latestScene.lab;
    }
    if (ending) return this.lab.withCase({ events: [...events, ...ending] });
    return drift
      ? this.lab.withCase({ identities: [], drift, events: recorded.map((event) => ({ ...event, time })) })
      : this.lab;
  }
}

async function explained(alike: readonly Finding[], lab: Lab, choices: readonly Choice[]): Promise<Explained> {
  const findings: Finding[] = [];
  for (const finding of gravest(alike)) findings.push({ ...finding, ...(await finding.explain?.()) });
  return divergenceOf(findings, lab.subject.driver, lab.given, choices);
}

function flakyNote({ kind, subject, changes: [change] }: Finding): string {
  const of = subject ? ` of ${formatRef(subject)}` : '';
  const field = change ? ` (${[formatRef(change.object), change.path].filter(Boolean).join(' ')})` : '';
  return `What looked like ${kind}${of}${field} did not come back when Relist waited longer, and is not reported. If the program pauses on purpose, a higher \`quietMs\` saves the second look.`;
}
