import type { HistoryEvent } from '#events';
import type { FieldChange, Finding } from '#oracles';
import type { Choice } from '#runtime';
import type { Reconciler } from '#sdk';
import { divergenceOf, idOfFinding, perturbationsOf, reproductionOf } from '../divergence.js';
import { mergeHits, obscurityOf } from '../exploration/hits.js';
import { Plan } from '../exploration/plan.js';
import { shrink, type Candidate } from '../exploration/shrink.js';
import { fingerprintOf, survey, terrainOf } from '../exploration/survey.js';
import { whatIfEndings } from '../exploration/what-if.js';
import { groupBy } from '../lists.js';
import type { Divergence, Report, Reproduction, UpgradeStep } from '../report.js';
import { Judge, type Case, type Session } from '../trial/judge.js';
import { fidelityOf, judgeDrift } from '../trial/recorded-state.js';
import { finalChanges, upgradeAndRollBack } from '../trial/upgrade.js';
import type { Hit, Learned, ReplayJob, Site, Survey, Tasks, TrialBatch } from './tasks.js';

/** Reconciles and events that shrinking one divergence may take: some seconds' worth. */
const SHRINK_WORK = 150_000;
const LEAST_SHRINK_ATTEMPTS = 40;
const TRACE_LINES = 60;

/** Does the tasks of one job in this thread. */
export class JobRunner implements Tasks {
  readonly session: Session = { kinds: new Map(), warnings: new Set(), doubts: new Map(), work: 0 };
  private readonly judges: Judge[];
  private readonly judge: Judge;
  private readonly plans = new WeakMap<Judge, Plan>();

  constructor(
    private readonly job: ReplayJob,
    reconcilers: readonly Reconciler[],
  ) {
    const { events, identities } = job.scenario;
    this.judges = reconcilers.map(
      (reconciler) =>
        new Judge(reconciler, { events, identities, invariants: job.invariants, seed: job.seed }, this.session),
    );
    this.judge = this.judges[0]!.sharePrefixes();
  }

  learned(): Learned {
    const { kinds, warnings, doubts } = this.session;
    return { kinds: [...kinds], warnings: [...warnings], doubts: [...doubts] };
  }

  survey(): Promise<Survey> {
    return survey(this.judge);
  }

  async isDeterministic(): Promise<boolean> {
    return fingerprintOf(await this.judge.calm()) === fingerprintOf(await this.judge.run([]));
  }

  fidelity(): Promise<Report['fidelity']> {
    return fidelityOf(this.judge, this.job.scenario);
  }

  trials(batch: TrialBatch): Promise<Hit[]> {
    return this.explore(this.judge, batch);
  }

  endings(most: number): Promise<HistoryEvent[][]> {
    return whatIfEndings(this.judge, most);
  }

  whatIf(ending: HistoryEvent[], trials: number): Promise<Hit[]> {
    return this.explore(this.judgeAt({ trial: 0, ending }), { from: 0, to: trials }, ending);
  }

  async drift(): Promise<Hit[]> {
    const site = { trial: 0, drift: true } as const;
    return this.hitsOf(await this.findings(this.judgeAt(site), []), site);
  }

  async explain({ id, site }: Hit): Promise<Divergence | undefined> {
    const judge = this.judgeAt(site);
    const divergences = await this.divergences(judge, await this.choicesOf(judge, site.trial));
    return divergences.find((divergence) => divergence.id === id);
  }

  async shrink({
    severity,
    reproduction,
  }: Pick<Divergence, 'severity' | 'reproduction'>): Promise<Pick<Divergence, 'reproduction' | 'needs' | 'trace'>> {
    const { reconciler } = this.judge;
    // What a cut-down history makes the module do says nothing about the log.
    const session: Session = { ...this.session, kinds: new Map(), warnings: new Set(), doubts: new Map(), work: 0 };
    let attempts = 0;
    const shows = async ({ subject, choices }: Candidate): Promise<boolean> => {
      attempts++;
      const findings = await this.findings(new Judge(reconciler, subject, session), choices);
      return findings.some(
        (finding) => finding.severity === severity && idOfFinding(reconciler.name, finding) === reproduction.id,
      );
    };
    const spent = (): boolean => session.work > SHRINK_WORK && attempts >= LEAST_SHRINK_ATTEMPTS;
    const { subject, choices } = await shrink(
      { subject: caseOf(reproduction), choices: reproduction.choices },
      shows,
      spent,
    );
    // With the names that the rest of the report uses.
    const named = { ...subject, identities: reproduction.identities };
    const trace = await traceOf(new Judge(reconciler, named, session), choices);
    return {
      reproduction: reproductionOf(reproduction.id, reconciler, subject, choices),
      needs: perturbationsOf(choices),
      trace,
    };
  }

  async reproduce(reproduction: Reproduction): Promise<Divergence[]> {
    const judge = new Judge(this.judge.reconciler, caseOf(reproduction), this.session);
    const divergences = await this.divergences(judge, reproduction.choices);
    const trace = await traceOf(judge, reproduction.choices);
    return divergences.map((divergence) => ({ ...divergence, trace }));
  }

  finalChanges(): Promise<FieldChange[]> {
    return finalChanges(this.judge, this.judges.at(-1)!);
  }

  async upgrades(): Promise<UpgradeStep[]> {
    const steps: UpgradeStep[] = [];
    for (const [index, newer] of this.judges.slice(1).entries())
      steps.push(...(await upgradeAndRollBack(this.judges[index]!, newer)));
    return steps;
  }

  private async explore(judge: Judge, { from, to }: TrialBatch, ending?: HistoryEvent[]): Promise<Hit[]> {
    const hits: Hit[] = [];
    for (let trial = from; trial < to; trial++) {
      const choices = await this.choicesOf(judge, trial);
      const findings = await this.findings(judge, choices);
      if (findings.length > 0) hits.push(...this.hitsOf(findings, { trial, ending }, choices));
    }
    return mergeHits(hits);
  }

  private hitsOf(findings: readonly Finding[], site: Site, choices: readonly Choice[] = []): Hit[] {
    const hits = findings.map((finding) => ({
      id: idOfFinding(this.judge.reconciler.name, finding),
      severity: finding.severity,
      site,
      obscurity: obscurityOf(finding, choices),
      trials: 1,
    }));
    return mergeHits(hits).map((hit) => ({ ...hit, trials: 1 }));
  }

  private async divergences(judge: Judge, choices: readonly Choice[]): Promise<Divergence[]> {
    const { reconciler, subject } = judge;
    const findings = await this.findings(judge, choices, true);
    return groupBy(findings, (finding) => idOfFinding(reconciler.name, finding)).map((alike) =>
      divergenceOf(alike, reconciler, subject, choices),
    );
  }

  private async findings(judge: Judge, choices: readonly Choice[], explain = false): Promise<Finding[]> {
    const { namespaces } = this.job;
    const findings = await (judge.subject.drift
      ? judgeDrift(judge.reconciler, judge.subject, judge.session)
      : judge.findings(choices, explain ? { explain } : undefined));
    return namespaces
      ? findings.filter(({ subject }) => !subject.namespace || namespaces.includes(subject.namespace))
      : findings;
  }

  private async choicesOf(judge: Judge, trial: number): Promise<Choice[]> {
    if (trial === 0) return [];
    if (!this.plans.has(judge))
      this.plans.set(judge, new Plan(await terrainOf(judge), this.job.perturbations, this.job.seed));
    return this.plans.get(judge)!.choicesOf(trial);
  }

  private judgeAt({ ending, drift }: Site): Judge {
    const { reconciler, subject } = this.judge;
    if (ending) return new Judge(reconciler, { ...subject, events: [...subject.events, ...ending] }, this.session);
    if (!drift) return this.judge;
    const time = this.job.scenario.endTime;
    return new Judge(
      reconciler,
      { ...subject, identities: [], drift, events: this.job.scenario.recorded.map((event) => ({ ...event, time })) },
      this.session,
    );
  }
}

function caseOf({ events, identities, invariants, seed, drift }: Reproduction): Case {
  return { seed, events, identities, invariants, drift };
}

async function traceOf(judge: Judge, choices: readonly Choice[]): Promise<string[] | undefined> {
  if (judge.subject.drift) return undefined;
  const lines: string[] = [];
  await judge.run(choices, { trace: lines });
  // Retries and polls repeat themselves for an hour; twice is enough to show it.
  const seen = new Map<string, number>();
  const steps = lines.join('\0').split(/\0(?! )/);
  const news = steps.filter((step) => {
    if (!/^(reconcile|map) /.test(step)) seen.clear();
    return seen.set(step, (seen.get(step) ?? 0) + 1).get(step)! <= 2;
  });
  return news.flatMap((step) => step.split('\0')).slice(-TRACE_LINES);
}
