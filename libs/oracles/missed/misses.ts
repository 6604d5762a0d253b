import { formatRef, refOf } from '#kube';
import {
  append,
  isControlPlane,
  objectOf,
  type Checkpoint,
  type Invocation,
  type QueueKey,
  type Request,
  type Write,
} from '#trial';
import { actionOf, describeRequest, placeOf, shapeOf, triggerOfWrite, type Finding } from '../finding.js';
import type { Probe } from '../probe.js';
import type { Difference } from '../state/compare-states.js';

/** How soon Kubernetes follows one write with another, as a Pod's with its Deployment's status. */
export const FOLLOW_UP_MS = 5000;

/** A key that is out of date at a checkpoint. */
export interface Staleness {
  key: QueueKey;
  at: Checkpoint;
  probe: Probe;
  differences: Difference[];
  /** Something that is still to come, such as a timer, may mend it. */
  mayMend: boolean;
}

/** Why a change did not wake a key. */
export interface MissCause extends Pick<Finding, 'delivery' | 'blockers' | 'location'> {
  cause: 'no-watch' | 'filtered' | 'early-return' | 'not-mapped' | 'swallowed-error' | 'unfinished';
  /** Completes "… went stale when something was changed: ". */
  reason: string;
}

/** The misses of one trial. */
export class Misses {
  findings: Finding[] = [];
  /** The keys whose reads changed without waking them, whether or not that left anything stale. */
  readonly probed = new Set<QueueKey>();
  readonly collisions: Finding[] = [];
  /** The findings of keys that are still stale. */
  readonly stale = new Map<QueueKey, Finding[]>();

  /** A key that is already stale for the same reason is not reported again. */
  open(key: QueueKey, finding: Finding, isReported = true): void {
    const isKnown = this.stale
      .get(key)
      ?.some(({ cause, triggerKind }) => cause === finding.cause && triggerKind === finding.triggerKind);
    if (isKnown) return;
    append(this.stale, key, finding);
    if (isReported) this.findings.push(finding);
  }

  recover(key: QueueKey, atMs: number, event: Checkpoint['event']): void {
    for (const finding of this.stale.get(key) ?? []) {
      finding.untilMs = atMs;
      // Relying on the control plane's own follow-up is how most controllers see their Pods change.
      const isFollowUp = isControlPlane(event?.actor) && event?.sequence !== finding.trigger?.sequence;
      if (isFollowUp && atMs - finding.fromMs <= FOLLOW_UP_MS)
        this.findings = this.findings.filter((other) => other !== finding);
    }
    this.stale.delete(key);
  }
}

export function missedWrite(
  staleness: Staleness,
  write: Write,
  { cause, reason, delivery, blockers, location }: MissCause,
): Finding {
  const what = `${formatRef(refOf(objectOf(write)))} was ${actionOf(write)}d${byWhom(write, staleness.key)}`;
  const finding = described(staleness);
  return {
    ...finding,
    cause,
    delivery,
    blockers,
    location,
    // One watch or one loop is at fault, whichever fields show it.
    marks: cause === 'no-watch' || cause === 'early-return' ? undefined : finding.marks,
    triggerKind: write.kind,
    trigger: triggerOfWrite(write),
    fromMs: write.atMs,
    summarize: (subjects) => `${subjects} went stale when ${what}: ${reason}.`,
  };
}

/** `outcome` says what became of the retry. */
export function swallowedError(staleness: Staleness, reconcile: Invocation, failed: Request, outcome: string): Finding {
  const { trigger, fromMs } = placeOf(reconcile);
  return {
    ...described(staleness),
    cause: 'swallowed-error',
    location: failed.location,
    trigger,
    fromMs,
    summarize: (subjects) =>
      `${subjects} went stale when ${describeRequest(failed)} failed (${failed.error?.reason}): ${outcome}.`,
  };
}

/** A request that failed and was not made good by the same request later on. */
export function failedRequest({ requests, reads }: Invocation): Request | undefined {
  return requests.find(({ error, verb, ref }, index) => {
    if (!error) return false;
    const ofKind = reads.filter((read) => read.type.kind === ref.kind && !read.implied);
    if (verb === 'list') return !ofKind.some(({ query }) => query);
    if (verb === 'get') return !ofKind.some(({ id }) => id?.endsWith(`/${ref.name}`));
    return !requests
      .slice(index + 1)
      .some((later) => !later.error && later.verb === verb && formatRef(later.ref) === formatRef(ref));
  });
}

export function described({
  key,
  at,
  probe,
  differences,
  mayMend,
}: Staleness): Omit<Finding, 'cause' | 'fromMs' | 'summarize'> {
  const changes = probe.changes(differences);
  return {
    kind: 'missed-reconcile',
    severity: mayMend ? 'warning' : 'error',
    subject: key.ref,
    changes,
    fields: differences,
    marks: changes.map(({ object, path }) => shapeOf(object.kind, path)),
    shownBy: at.event,
  };
}

function byWhom({ by }: Write, key: QueueKey): string {
  if (!by) return '';
  return by.key && by.key.id !== key.id ? ` for ${formatRef(by.key.ref)}` : ' by the reconciler';
}
