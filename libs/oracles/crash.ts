import { formatRef, refOf } from '#kube';
import { messageOf, type Call } from '#runtime';
import { triggerOf, type Finding } from './finding.js';

/** What Go would panic on. A SyntaxError is not among them: it is how `JSON.parse` returns an error. */
const PANICS = new Set(['TypeError', 'ReferenceError', 'RangeError']);

export function isCrash({ outcome, error }: Call): boolean {
  return outcome === 'threw' && PANICS.has((error as Error | undefined)?.name ?? '');
}

/** `what` completes "The reconcile of … ". */
export function crashOf(call: Call, cause: string, what: string): Finding {
  const handled = call.argument && refOf(call.argument);
  return {
    kind: 'crash',
    cause,
    severity: 'error',
    subject: call.item?.ref ?? handled!,
    trigger: triggerOf(call.origin),
    changes: [],
    fromMs: call.startedMs,
    summarize: (subjects) =>
      call.item ? `The reconcile of ${subjects} ${what}.` : `The module, handed ${formatRef(handled!)}, ${what}.`,
  };
}

export function thrownCrash(call: Call): Finding {
  const { name, stack } = call.error as Error;
  const place = /\(?(relist-module:[\w-]+:\d+:\d+)\)?/.exec(stack ?? '')?.[1];
  return crashOf(call, name, `threw ${name}: ${messageOf(call.error)}${place ? ` (at ${place})` : ''}`);
}

export function crashes(call: Call): Finding[] {
  return isCrash(call) ? [thrownCrash(call)] : [];
}
