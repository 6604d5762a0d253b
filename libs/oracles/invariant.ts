import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import {
  clone,
  groupKind,
  idOf,
  objectId,
  refId,
  refOf,
  type KubeObject,
  type ObjectRef,
  type ObjectType,
} from '#kube';
import type { Invariant, InvariantContext } from '#sdk';
import {
  callAtOnce,
  newInvocation,
  objectOf,
  Playback,
  ReadIndex,
  touches,
  type Checkpoint,
  type Monitor,
  type Observation,
  type QueueKey,
  type Read,
  type Write,
} from '#trial';
import { crashOf } from './crash.js';
import { triggerOf, type Finding } from './finding.js';
import { repair } from './missed-reconcile.js';
import type { Oracle, Trial } from './oracle.js';

/** How many writes back a violation's trigger is sought. */
const LOOK_BACK = 500;

/** A rule that can say neither yes nor no, which keeps the verdict from being clean. */
export class UnjudgedError extends Error {
  readonly reason = 'Unjudged';
}

export interface RulesChecked {
  findings: Finding[];
  /** How many objects each rule was checked on. */
  objects: Record<string, number>;
}

/** One rule on one object. */
interface Check {
  rule: Invariant;
  ref: ObjectRef;
  isDone?: true;
  violation?: Finding;
}

export const invariant: Oracle = {
  kind: 'invariant',
  check: async (trial) => (trial.rules.length > 0 ? (await trial.once(checkRules)).findings : []),
};

export async function checkRules(trial: Trial): Promise<RulesChecked> {
  // After a fault, a retry that cannot be seen may still be pending. The restart stands in for it.
  const mayBeRetrying = !trial.abilities.has('sees-reconciles') && trial.choices.length > 0;
  const { seen } = mayBeRetrying ? await trial.once(repair) : trial;
  const idle = seen.ending === 'idle' ? seen.checkpoints : seen.checkpoints.slice(0, -1);
  const [always, atRest] = [trial.rules.filter((rule) => rule.always), trial.rules.filter((rule) => !rule.always)];
  const results = [new RuleChecker(trial, seen, atRest).run(trial.isThorough ? idle : idle.slice(-1))];
  if (always.length > 0) results.push(new RuleChecker(trial, trial.seen, always).run(afterEachWrite(trial.seen)));
  return {
    findings: results.flatMap(({ findings }) => findings),
    objects: Object.assign({}, ...results.map(({ objects }) => objects)) as RulesChecked['objects'],
  };
}

/** The start and the moment after each write, as if all were idle then. */
function afterEachWrite({ beginning, writes }: Observation): Checkpoint[] {
  const calm = { ...beginning, suspended: new Set<QueueKey>() };
  const later = writes.slice(beginning.position);
  return [calm, ...later.map(({ position, atMs, event }) => ({ ...calm, position: position + 1, atMs, event }))];
}

/** Checks the rules at each checkpoint, each again only when something that it read has changed. */
class RuleChecker {
  private readonly findings: Finding[] = [];
  private readonly index = new ReadIndex<Check>();
  private readonly checks = new Map<string, Check>();
  private readonly due = new Set<Check>();
  /** Objects as outside writers have left them, where a step has changed them. */
  private readonly inputs = new Map<string, KubeObject | undefined>();
  private readonly playback: Playback;
  private readonly monitor: Monitor | undefined;
  private stepsFed = 0;

  constructor(
    private readonly trial: Trial,
    private readonly seen: Observation,
    private readonly rules: readonly Invariant[],
  ) {
    this.playback = new Playback(seen);
    this.monitor = trial.monitor();
  }

  run(checkpoints: readonly Checkpoint[]): RulesChecked {
    const { rules } = this;
    const { notes } = this.trial;
    let position = this.seen.beginning.position;
    for (const rule of rules) {
      notes.kinds.set(groupKind(rule.for), true);
      for (const object of this.seen.initial.list(rule.for)) this.schedule(rule, object);
    }
    for (const at of checkpoints) {
      for (const write of this.seen.writes.slice(position, at.position)) {
        this.index.outdatedBy(write, (check) => this.due.add(check));
        for (const rule of rules) if (groupKind(rule.for) === write.kind) this.schedule(rule, objectOf(write));
      }
      position = at.position;
      if (at.retries > 0 || at.isBusy || at.suspended.size > 0 || this.due.size === 0) continue;
      this.feedInputs(at);
      for (const check of this.due) this.evaluate(check, at);
      this.due.clear();
    }
    if (this.due.size > 0)
      notes.doubt(
        'invariants',
        'Invariants were not checked on the final state, because a reconcile was still failing or looping. Mend that first.',
      );
    const done = [...this.checks.values()].filter(({ isDone }) => isDone);
    const objects = Object.fromEntries(
      rules.map(({ name }) => [name, done.filter(({ rule }) => rule.name === name).length]),
    );
    return { findings: this.findings, objects };
  }

  private schedule(rule: Invariant, object: KubeObject): void {
    const name = `${this.rules.indexOf(rule)} ${objectId(object)}`;
    const check = this.checks.get(name) ?? { rule, ref: refOf(object) };
    this.checks.set(name, check);
    this.due.add(check);
  }

  private feedInputs({ event: last }: Checkpoint): void {
    const { steps } = this.trial.seen.schedule;
    while (last && this.stepsFed < steps.length && steps[this.stepsFed - 1]?.event !== last) {
      const { event } = steps[this.stepsFed]!;
      this.inputs.set(refId(event.ref), this.trial.inputs().after.get(event));
      this.stepsFed++;
    }
  }

  private evaluate(check: Check, at: Checkpoint): void {
    const { rule, ref } = check;
    const object = this.playback.at(at).get(ref, ref);
    const complaint = object && this.complaintAbout(check, object, at);
    if (!complaint) {
      if (check.violation) check.violation.untilMs = at.atMs;
      check.violation = undefined;
    } else if (!check.violation) {
      check.violation = {
        kind: 'invariant',
        cause: rule.name,
        severity: 'error',
        subject: ref,
        trigger: triggerOf(this.eventBehind(check, at)),
        changes: [{ object: ref, path: '', expected: rule.name, actual: complaint }],
        fromMs: at.atMs,
        shownBy: at.event,
        summarize: (subjects) => `The invariant ${rule.name} is false for ${subjects}: ${complaint}.`,
      };
      this.findings.push(check.violation);
    }
  }

  /** The last event that the rule or the last writer read. After a timer, the last of all may be about something else. */
  private eventBehind(check: Check, at: Checkpoint): HistoryEvent | undefined {
    const id = refId(check.ref);
    const ruleReads = this.index.readsOf(check) ?? [];
    const isChecked = (write: Write): boolean => write.id === id || ruleReads.some((read) => touches(write, read));
    const writes = this.seen.writes.slice(Math.max(0, at.position - LOOK_BACK), at.position);
    const last = writes.findLast(isChecked);
    if (!last?.by) return at.event;
    const { reads } = last.by;
    const isInput = (write: Write): boolean =>
      !write.by && !write.byStandIn && reads.some((read) => touches(write, read));
    return writes.findLast(isInput)?.event ?? at.event;
  }

  private complaintAbout(check: Check, object: KubeObject, at: Checkpoint): string | undefined {
    const { rule, ref } = check;
    const invocation = newInvocation(undefined, object, { ...at, nowMs: at.atMs });
    const input = this.inputs.has(refId(ref)) ? this.inputs.get(refId(ref)) : this.trial.seen.initial.get(ref, ref);
    const context = { input: clone(input) ?? null, cluster: this.reader(this.playback.at(at), invocation.reads, at) };
    const result = callAtOnce(invocation, this.monitor, () => rule.check(clone(object), context));
    this.index.set(check, invocation.reads);
    const { failure } = invocation;
    check.isDone = true;
    if (failure?.reason === 'Unjudged') this.trial.notes.doubt(`invariant ${rule.name}`, failure.message);
    else if (failure)
      this.findings.push(
        crashOf(invocation, failure.panic ?? { cause: 'invariant', what: `threw in ${rule.name}: ${failure.message}` }),
      );
    if (result === false) return 'the check returned false';
    return typeof result === 'string' ? result : undefined;
  }

  private reader(cluster: Cluster, reads: Read[], { position }: Checkpoint): InvariantContext['cluster'] {
    const record = (type: ObjectType, id: Read['id'], query: Read['query']): void => {
      this.trial.notes.kinds.set(groupKind(type), true);
      reads.push({ kind: groupKind(type), type, id, query, position, items: [], implied: false });
    };
    return {
      get(apiVersion, kind, namespace, name) {
        const ref = { apiVersion, kind, namespace: namespace || undefined, name };
        record(ref, idOf(ref, ref), undefined);
        return clone(cluster.get(ref, ref)) ?? null;
      },
      list(apiVersion, kind, namespace) {
        const query = { namespace: namespace || undefined };
        record({ apiVersion, kind }, undefined, query);
        return cluster.list({ apiVersion, kind }, query).map(clone);
      },
    };
  }
}
