import { clone, groupKind, idOf, objectId, refOf, type KubeObject, type ObjectRef, type ObjectType } from '#kube';
import { messageOf, objectOf, type Read } from '#runtime';
import type { Invariant, InvariantContext } from '#sdk';
import { crashOf, isCrash, thrownCrash } from './crash.js';
import { triggerOf, type Finding } from './finding.js';
import type { Oracle, Scene } from './oracle.js';
import { ReadIndex } from './read-index.js';

/** A rule that can say neither yes nor no, which keeps the verdict from being clean. */
export class UnjudgedError extends Error {}

/** One rule on one object. */
interface Check {
  rule: Invariant;
  ref: ObjectRef;
  violation?: Finding;
}

/** Checks stated rules at rest, each again only when something that it read has changed. */
export class Invariants implements Oracle {
  private readonly index = new ReadIndex<Check>();
  private readonly checks = new Map<Invariant, Map<string, Check>>();
  private readonly due = new Set<Check>();
  private scanned: number;

  constructor(
    private readonly scene: Scene,
    rules: readonly Invariant[],
    private readonly inputOf: (object: KubeObject, id: string) => KubeObject | undefined,
  ) {
    this.scanned = scene.world.journal.length;
    for (const rule of rules) {
      scene.world.use(rule.for, true);
      this.checks.set(rule, new Map());
      for (const object of scene.world.cluster.list(rule.for)) this.schedule(rule, object);
    }
  }

  atRest(): undefined {
    const { world, manager } = this.scene;
    for (; this.scanned < world.journal.length; this.scanned++) {
      const entry = world.journal[this.scanned]!;
      this.index.outdatedBy(entry, (check) => this.due.add(check));
      for (const rule of this.checks.keys())
        if (groupKind(rule.for) === entry.kind) this.schedule(rule, objectOf(entry));
    }
    if (manager.timers.retrying.size > 0 || manager.suspended.size > 0) return;
    for (const check of this.due) this.evaluate(check);
    this.due.clear();
  }

  atEnd(): void {
    if (this.due.size === 0) return;
    const doubt = 'Invariants were not checked on the final state, because a reconcile was still failing or looping.';
    this.scene.world.observations.doubts.set('', doubt);
  }

  private schedule(rule: Invariant, object: KubeObject): void {
    const checks = this.checks.get(rule)!;
    const id = objectId(object);
    if (!checks.has(id)) checks.set(id, { rule, ref: refOf(object) });
    this.due.add(checks.get(id)!);
  }

  private evaluate(check: Check): void {
    const { world, findings } = this.scene;
    const { rule, ref } = check;
    const object = world.cluster.get(ref, ref);
    const complaint = object && this.complaintAbout(check, object);
    if (!complaint) {
      if (check.violation) check.violation.untilMs = world.nowMs;
      check.violation = undefined;
    } else if (!check.violation) {
      check.violation = {
        kind: 'invariant',
        cause: rule.name,
        severity: 'error',
        subject: ref,
        trigger: triggerOf(world.origin),
        changes: [{ object: ref, path: '', expected: rule.name, actual: complaint }],
        fromMs: world.nowMs,
        summarize: (subjects) => `The invariant ${rule.name} is false for ${subjects}: ${complaint}.`,
      };
      findings.push(check.violation);
    }
  }

  private complaintAbout(check: Check, object: KubeObject): string | undefined {
    const { world, manager, findings } = this.scene;
    const call = world.begin(manager.controllers[0]!, undefined, object);
    const context = { input: clone(this.inputOf(object, objectId(object))) ?? null, cluster: this.reader(call.reads) };
    world.runPlain(call, () => check.rule.check(clone(object), context));
    this.index.set(check, call.reads);
    if (call.error instanceof UnjudgedError) {
      if (!world.observations.doubts.has(check.rule.name))
        world.observations.doubts.set(check.rule.name, call.error.message);
    } else if (call.outcome === 'threw') {
      findings.push(
        isCrash(call)
          ? thrownCrash(call)
          : crashOf(call, 'invariant', `threw in ${check.rule.name}: ${messageOf(call.error)}`),
      );
    }
    return typeof call.value === 'string' ? call.value : call.value === false ? 'the check returned false' : undefined;
  }

  private reader(reads: Read[]): InvariantContext['cluster'] {
    const { world } = this.scene;
    const record = (type: ObjectType, scope: Pick<Read, 'id' | 'query'>): void =>
      void reads.push({
        kind: world.use(type, true),
        type,
        ...scope,
        position: world.journal.length,
        items: [],
        implied: false,
      });
    return {
      get(apiVersion, kind, namespace, name) {
        const [type, key] = [
          { apiVersion, kind },
          { namespace: namespace || undefined, name },
        ];
        record(type, { id: idOf(type, key), query: undefined });
        return clone(world.cluster.get(type, key)) ?? null;
      },
      list(apiVersion, kind, namespace) {
        const [type, query] = [{ apiVersion, kind }, { namespace: namespace || undefined }];
        record(type, { id: undefined, query });
        return world.cluster.list(type, query).map(clone);
      },
    };
  }
}
