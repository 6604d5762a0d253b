import type { Cluster } from '#cluster';
import { formatRef, groupKind, refOf } from '#kube';
import { enumerate, UnjudgedError } from '#oracles';
import { celInvariant, landEvent } from '#replay';
import type { Invariant, InvariantContext } from '#sdk';
import type { RunContext } from '../context.js';
import type { Checkpoint, Trial } from '../trial.js';
import type { Symptom } from './suspect.js';

const MAX_DOUBTS = 5;

function readerOf(state: Cluster): InvariantContext['cluster'] {
  return {
    get: (apiVersion, kind, namespace, name) =>
      state.get({ apiVersion, kind }, { namespace: namespace || undefined, name }) ?? null,
    list: (apiVersion, kind, namespace) => [...state.list({ apiVersion, kind }, { namespace: namespace || undefined })],
  };
}

/** The first of these rests at which each rule is false. */
export function brokenInvariants({ invariants, doubts }: RunContext, trial: Trial, rests: Checkpoint[]): Symptom[] {
  const check = (rule: Invariant, ...values: Parameters<Invariant['check']>): string | undefined => {
    try {
      return rule.check(...values);
    } catch (error) {
      if (!(error instanceof UnjudgedError)) throw error;
      if (doubts.size < MAX_DOUBTS) doubts.add(error.message);
      return undefined;
    }
  };
  return invariants.map(celInvariant).flatMap((rule): Symptom[] => {
    const inputs = trial.start.fork();
    let fed = 0;
    for (const { landed, state } of rests) {
      for (; fed < landed; fed++) landEvent(inputs, trial.steps[fed]!);
      const changes = state.list(rule.for).flatMap((object) => {
        const complaint = check(rule, object, {
          input: inputs.get(object, object.metadata) ?? null,
          cluster: readerOf(state),
        });
        return complaint ? [{ object: refOf(object), path: '', expected: rule.name, actual: complaint }] : [];
      });
      if (changes.length === 0) continue;
      const subjects = changes.map(({ object }) => object);
      const summary = `The invariant ${rule.name} is false for ${enumerate(subjects.map(formatRef))}: ${changes[0]!.actual}.`;
      const subjectKind = groupKind(rule.for);
      return [
        {
          landed,
          account: { kind: 'invariant', cause: rule.name, severity: 'error', summary, subjects, subjectKind, changes },
        },
      ];
    }
    return [];
  });
}
