import { formatRef, refId } from '#kube';
import {
  ORACLES,
  recordedDrift,
  withoutDeclared,
  type DivergenceKind,
  type Finding,
  type Oracle,
  type Trial,
} from '#oracles';
import { enumerate, groupBy, type Choice, type Driver } from '#trial';
import { idOfFinding } from '../divergence.js';
import { forbiddenObjects } from './forbidden.js';
import type { Lab } from './lab.js';

/** A fault that depends on Go's map order or on threads does not show every time. */
export const ATTEMPTS = 3;
/** How often something that does not come back is looked into before it is put down to timing. */
const MOST_FLAKY_LOOKS = 2;

export function canRun({ needs = [] }: Oracle, { abilities }: Pick<Driver, 'abilities'>): boolean {
  return needs.every((ability) => abilities.has(ability));
}

/** What the oracles find in the trial with these choices; with `kind`, what that one finds. */
export async function check(
  lab: Lab,
  choices: readonly Choice[],
  kind?: DivergenceKind,
  finished?: Trial,
): Promise<Finding[]> {
  const trial = finished ?? (await lab.trial(choices));
  const findings: Finding[] = [];
  for (const oracle of lab.given.drift ? [recordedDrift] : ORACLES) {
    if ((kind && oracle.kind !== kind) || !canRun(oracle, trial)) continue;
    // Most oracles have nothing to say of most trials, and say so at once.
    const answer = oracle.check(trial);
    const found = Array.isArray(answer) ? answer : await answer;
    for (const finding of withoutDeclared(trial, found)) findings.push(finding);
  }
  return findings.some(mayComeFromBadInput) ? withoutBadInput(lab, choices, findings) : findings;
}

function mayComeFromBadInput({ kind, severity }: Finding): boolean {
  return severity === 'error' && (kind === 'crash' || kind === 'rejected-write');
}

/** A reconciler may rely on its CRD. What goes away with the objects that the CRD forbids is no error, and no pass. */
async function withoutBadInput(lab: Lab, choices: readonly Choice[], findings: Finding[]): Promise<Finding[]> {
  const forbidden = forbiddenObjects(lab).map(({ ref }) => ref);
  if (forbidden.length === 0) return findings;
  const ids = new Set(forbidden.map(refId));
  const { name } = lab.subject.driver;
  const valid = lab.withCase({ events: lab.given.events.filter(({ ref }) => !ids.has(refId(ref))) });
  const remaining = new Set((await check(valid, choices)).map((finding) => idOfFinding(name, finding)));
  const names = enumerate(forbidden.map(formatRef));
  return findings.map((finding) => {
    if (!mayComeFromBadInput(finding) || remaining.has(idOfFinding(name, finding))) return finding;
    lab.session.notes.doubt(
      'forbidden',
      `The reconciler fails on ${names}, which the CRD forbids. Correct the log, or give the CRD that its cluster had.`,
    );
    const summarize = (subjects: string): string =>
      `${finding.summarize(subjects)} It does not happen without ${names}, which the CRD forbids.`;
    return { ...finding, severity: 'warning', summarize };
  });
}

/** Keeps what holds up. Where trials do not repeat, a finding counts only once it has been reproduced with more patience. */
export class Judge {
  /** What was seen and did not come back, by id. */
  readonly flaky = new Map<string, { looks: number; finding: Finding }>();
  private readonly reproduced = new Set<string>();

  /** `namespaces` are the only ones whose subjects are reported. */
  constructor(private readonly namespaces?: readonly string[]) {}

  async verdictOn(found: Finding[], lab: Lab, choices: readonly Choice[]): Promise<Finding[]> {
    const { namespaces } = this;
    const findings = namespaces
      ? found.filter(({ subject }) => !subject?.namespace || namespaces.includes(subject.namespace))
      : found;
    const { driver, memo } = lab.subject;
    if (!memo || findings.length === 0) return findings;
    const kept: Finding[] = [];
    for (const alike of groupBy(findings, (finding) => `${idOfFinding(driver.name, finding)} ${finding.severity}`)) {
      const known = memo.known;
      memo.known = [...new Set([...known, ...alike])];
      if (await this.isReproduced(alike[0]!, lab, choices)) kept.push(...alike);
      else memo.known = known;
    }
    return kept;
  }

  private async isReproduced(finding: Finding, lab: Lab, choices: readonly Choice[]): Promise<boolean> {
    const id = idOfFinding(lab.subject.driver.name, finding);
    const looks = this.flaky.get(id)?.looks ?? 0;
    if (this.reproduced.has(`${id} ${finding.severity}`)) return true;
    if (looks >= MOST_FLAKY_LOOKS) return false;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const again = await check(
        lab.withCase({ events: eventsUpTo(lab, finding) }, { ...lab.options, patient: true }),
        choices,
        finding.kind,
      );
      if (
        !again.some(
          (other) => other.severity === finding.severity && idOfFinding(lab.subject.driver.name, other) === id,
        )
      )
        continue;
      this.reproduced.add(`${id} ${finding.severity}`);
      return true;
    }
    this.flaky.set(id, { looks: looks + 1, finding });
    return false;
  }
}

/** The history, cut off where the finding showed. */
function eventsUpTo({ given, schedule }: Lab, { shownBy }: Finding): Lab['given']['events'] {
  const last = schedule.steps.findIndex(({ event }) => event === shownBy);
  if (last < 0) return given.events;
  const later = new Set(schedule.steps.slice(last + 1).map(({ event }) => event));
  return given.events.filter((event) => !later.has(event));
}
