import { formatRef } from '../kube/object.js';
import type { Divergence } from '../replay/report.js';

const LINES = 12;
const LINES_AFTER_FAULT = 6;
/** As the drivers word a restart, a relist and a failed call. */
const FAULT = /^the (reconciler restarts|watches break)|^ {2}\S.* fails: /;

/** The lines that tell most. A trace often ends with other keys' work, long after the fault. */
export function traceExcerpt({
  trace = [],
  needs,
  kind,
  subjects,
}: Pick<Divergence, 'trace' | 'needs' | 'kind' | 'subjects'>): string[] {
  const lines = withoutRepeats(trace);
  // With no fault, it is a step that came too soon: straight after the last event, and not at the end.
  if (kind === 'fault-dependent' && needs.length === 0)
    return lines.slice(Math.max(0, lines.findLastIndex(isNews))).slice(0, LINES);
  const fault = needs.length > 0 || kind === 'rejected-write' ? lines.findLastIndex((line) => FAULT.test(line)) : -1;
  const heads = new Set(subjects.map((subject) => `reconcile ${formatRef(subject)}`));
  const reconcile = lines.findLastIndex((line) => heads.has(line));
  let end = lines.length;
  if (fault >= 0) end = needs.length > 0 ? fault + 1 + LINES_AFTER_FAULT : endOfStep(lines, fault);
  else if (reconcile >= 0 && !lines.slice(reconcile).some(isNews)) end = endOfStep(lines, reconcile);
  return lines.slice(0, end).slice(-LINES);
}

/** An event or an exit, and not the reconciler at work. */
function isNews(line: string): boolean {
  return !/^(reconcile|map| ) /.test(line);
}

/** A step's calls are indented. */
function endOfStep(lines: string[], from: number): number {
  const next = lines.findIndex((line, index) => index > from && !line.startsWith(' '));
  return next < 0 ? lines.length : next;
}

/** A failed call is followed by the same error from `reconcile`. */
function withoutRepeats(trace: string[]): string[] {
  return trace.map((step, index) => {
    const error = /^ {2}returns an error: (.+)/s.exec(step)?.[1];
    return error && trace[index - 1]?.endsWith(error) ? '  returns that error' : step;
  });
}
