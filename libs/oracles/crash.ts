import type { Exit, Failure, Invocation, Observation } from '#trial';
import { eachInvocation } from './each-invocation.js';
import { placeOf, triggerOf, type Finding } from './finding.js';
import type { Oracle } from './oracle.js';
import { alsoWhenRestarted } from './restart.js';

export const crash: Oracle = { kind: 'crash', check: (trial) => alsoWhenRestarted(trial, crashesIn) };

function crashesIn(seen: Observation): Finding[] {
  const panics = eachInvocation(seen, (invocation) => {
    const panic = invocation.failure?.panic;
    return panic ? [crashOf(invocation, panic)] : [];
  });
  return [...panics, ...seen.exits.slice(0, 1).map(exitOf)];
}

/** `what` completes "The reconcile of … ". */
export function crashOf(invocation: Invocation, { cause, what, location, stack }: Required<Failure>['panic']): Finding {
  return {
    kind: 'crash',
    cause,
    severity: 'error',
    ...placeOf(invocation),
    changes: [],
    location,
    stack,
    marks: [/\(at (.+)\)$/.exec(what)?.[1] ?? ''],
    summarize: (subjects) =>
      invocation.key ? `The reconcile of ${subjects} ${what}.` : `The module, handed ${subjects}, ${what}.`,
  };
}

function exitOf({ cause, message, location, stack, atMs, event }: Exit): Finding {
  const trigger = triggerOf(event);
  return {
    kind: 'crash',
    cause,
    severity: 'error',
    trigger,
    location,
    stack,
    changes: [],
    fromMs: atMs,
    shownBy: event,
    summarize: () => message,
  };
}
