import type { HistoryEvent } from '#events';
import { formatRef } from '#kube';
import { InputError } from '#limits';
import { finalStateOf, seesInside, type DivergenceKind, type FieldChange, type Finding } from '#oracles';
import { groupBy, Notes, type Choice } from '#trial';
import { divergenceOf, gravest, idOfFinding, type Explained } from '../divergence.js';
import { fidelityOf } from '../exploration/fidelity.js';
import { hitsOf, mergeHits } from '../exploration/hits.js';
import { Plan } from '../exploration/plan.js';
import { caseOf, shrinkDivergence, traceOf, type Shrunk } from '../exploration/shrinking.js';
import { fingerprintOf, survey, terrainOf } from '../exploration/survey.js';
import { finalChanges, rehearse } from '../exploration/upgrade.js';
import { whatIfEndings } from '../exploration/what-if.js';
import { ATTEMPTS, check, Judge } from '../lab/judge.js';
import { Lab } from '../lab/lab.js';
import type { Chosen, LabSession, Subject } from '../lab/setting.js';
import type { Coverage, Divergence, Fidelity, Reproduction, UpgradeStep } from '../report.js';
import type {
  Hit,
  Learned,
  Outcome,
  RealTrial,
  ReplayJob,
  Site,
  Survey,
  TaskName,
  Tasks,
  TrialBatch,
} from './tasks.js';

/** Does the tasks of one job in this thread. */
export class JobRunner implements Tasks {
  readonly session: LabSession = { notes: new Notes(), work: 0 };
  private readonly labs: Lab[];
  private readonly lab: Lab;
  private readonly judge: Judge;
  private readonly plans = new WeakMap<Lab, Plan>();
  /** What each site showed, where running it again would not show the same. */
  private readonly shown = new Map<string, Finding[]>();

  constructor(
    private readonly job: ReplayJob,
    subjects: readonly Subject[],
  ) {
    const { scenario, definitions, invariants, seed } = job;
    const given = { seed, events: scenario.events, identities: scenario.identities, definitions, invariants };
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
    const { kinds, warnings, doubts, notChecked } = this.session.notes;
    const flaky = [...this.judge.flaky].map(([id, { finding }]): [string, string] => [id, flakyNote(finding)]);
    return { kinds: [...kinds], warnings: [...warnings], doubts: [...doubts], notChecked: [...notChecked], flaky };
  }

  survey(): Promise<Survey> {
    return survey(this.lab, this.job.scenario);
  }

  async isDeterministic(): Promise<boolean> {
    return fingerprintOf((await this.lab.baseline()).seen) === fingerprintOf((await this.lab.run({})).seen);
  }

  fidelity(): Promise<Fidelity | undefined> {
    return fidelityOf(this.lab, this.job.scenario);
  }

  async faultsTried(trials: number): Promise<Coverage['faults']> {
    return (await this.planOf(this.lab)).coverage(trials);
  }

  trials(batch: TrialBatch): Promise<Hit[]> {
    return this.explore(this.lab, batch);
  }

  endings(most: number): Promise<HistoryEvent[][]> {
    return whatIfEndings(this.lab, most);
  }

  async whatIf(endings: HistoryEvent[][], trials: number): Promise<Hit[]> {
    const labs = endings.map((ending) => this.labAt({ trial: 0, ending }));
    await this.lab.sideBySide(labs, (lab) => lab.baseline());
    const hits: Hit[] = [];
    for (const [index, lab] of labs.entries())
      hits.push(...(await this.explore(lab, { from: 0, to: trials }, { ending: endings[index] })));
    return hits;
  }

  drift(): Promise<Hit[]> {
    return this.explore(this.labAt({ trial: 0, drift: true }), { from: 0, to: 1 }, { drift: true });
  }

  async explain({ id, site }: Hit): Promise<Explained | undefined> {
    const lab = this.labAt(site);
    const choices = await this.choicesOf(lab, site.trial);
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
      const trace = findings.length > 0 ? await traceOf(lab, choices) : undefined;
      for (const alike of groupBy(findings, (finding) => idOfFinding(driver.name, finding)))
        divergences.push({ ...(await explained(alike, lab, choices)).divergence, trace, minimal: undefined });
    }
    return divergences;
  }

  async onRealCluster(reproduction: Chosen, kinds: DivergenceKind[]): Promise<RealTrial> {
    const { choices } = reproduction;
    const { driver, memo } = this.lab.subject;
    const lab = this.lab.withCase(caseOf(reproduction), { patient: memo !== undefined });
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
    const record = async (trial: number, found: Finding[]): Promise<void> => {
      const site = { trial, ...place };
      const findings = await this.judge.verdictOn(found, lab, choicesOf(trial));
      if (lab.subject.memo) this.shown.set(JSON.stringify(site), findings);
      hits.push(...hitsOf(lab.subject.driver.name, findings, site, choicesOf(trial)));
    };
    const { parallel = 1 } = lab.subject.driver;
    for (const group of groupBy(numbers, (trial) => Math.floor((trial - from) / (2 * parallel - 1)))) {
      const found = await lab.sideBySide(group, (trial) => check(lab, choicesOf(trial)));
      for (const [index, trial] of group.entries()) if (found[index]?.length) await record(trial, found[index]);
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

  private labAt({ ending, drift }: Site): Lab {
    const { events, recorded, endTime: time } = this.job.scenario;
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
