import { linesOf } from '../output.js';
import type { Trial } from '../trial.js';
import type { Symptom } from './suspect.js';

/** controller-runtime gets this far with one key in under a tenth of a second, and a race does not. */
const PERSISTENT_ERRORS = 5;

function quote(line: string | undefined): string {
  return line ? ` Its output says: ${line.trim()}` : '';
}

function lastLineWith(words: string, output: string): string | undefined {
  return linesOf(output).findLast((line) => line.includes(words));
}

export function crashes({ crashes: exits, checkpoints, output }: Trial): Symptom[] {
  const crash = (landed: number, cause: string, summary: string): Symptom[] => [
    { landed, account: { kind: 'crash', cause, severity: 'error', summary, subjects: [], changes: [] } },
  ];
  const [exit] = exits;
  if (exit) return crash(exit.landed, 'exit', `The program ${exit.ending}.${quote(exit.cause)}`);
  const panicked = checkpoints.find(({ queue }) => queue?.panics);
  return panicked
    ? crash(panicked.landed, 'panic', `A reconcile panicked.${quote(lastLineWith('Observed a panic', output))}`)
    : [];
}

/** `probe` is a fresh start on the final state, so its errors are not those of races along the way. */
export function failing({ final }: Trial, probe: Trial): Symptom[] {
  if ((probe.final.queue?.errors ?? 0) < PERSISTENT_ERRORS || probe.traffic.writes.length > 0) return [];
  const summary = `After the last event, a reconcile still fails.${quote(lastLineWith('Reconciler error', probe.output))}`;
  return [
    {
      landed: final.landed,
      account: { kind: 'failing', cause: 'error', severity: 'warning', summary, subjects: [], changes: [] },
    },
  ];
}
