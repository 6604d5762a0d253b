import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { formatRef, groupKind } from '#kube';
import { enumerate } from '#oracles';
import { verdictOf, type ReconcilerModule, type Report } from '#replay';
import type { RunContext } from './context.js';
import type { Judge } from './judge.js';
import type { Account } from './oracles/suspect.js';
import { kindsMissedIn } from './output.js';
import type { Trial } from './trial.js';

const NOT_EXERCISED =
  "A program's trials are repeated, not deterministic, and it is seen only from outside. Not exercised: its own timers " +
  '(idle time in the log is skipped), and admission and conversion webhooks.';

/** Covers the binary too, since a rebuild leaves the module as it was. */
async function digestOf(module: ReconcilerModule, executable: string): Promise<string> {
  const hash = createHash('sha256').update(module.digest);
  try {
    for await (const chunk of createReadStream(executable)) hash.update(chunk as Buffer);
  } catch {
    // A file may be executable without being readable.
  }
  return hash.digest('hex').slice(0, module.digest.length);
}

function doubtsAbout({ traffic, checkpoints, final, start, steps, ending }: Trial): string[] {
  const hasWork = final.queue
    ? checkpoints.some(({ queue }) => queue?.added)
    : [...start.all(), ...steps.map(({ ref }) => ref)].some(
        (type) =>
          traffic.touched.has(groupKind(type)) && !['Namespace', 'CustomResourceDefinition'].includes(type.kind),
      );
  const used = enumerate([...traffic.touched].sort(), 10) || 'nothing';
  return [
    ...(hasWork || traffic.writes.length > 0
      ? []
      : [`No reconcile ran: the program uses ${used}, and what was replayed gave it nothing to do.`]),
    ...(ending === 'rest'
      ? []
      : [
          `The calm trial stopped after ${final.landed} of ${steps.length} events, as the program kept ${ending === 'looping' ? 'writing' : 'exiting'}.`,
        ]),
  ];
}

function unrepeatedNote({ kind, subjects, changes: [change] }: Account): string {
  const subject = subjects[0] ? ` of ${formatRef(subjects[0])}` : '';
  const field = change ? ` (${[formatRef(change.object), change.path].filter(Boolean).join(' ')})` : '';
  return `What looked like ${kind}${subject}${field} did not come back when Relist waited longer, and is not reported. If the program pauses on purpose, a higher \`quietMs\` saves the second look.`;
}

function warningsAbout({ traffic, output }: Trial, { program }: RunContext, judge: Judge): string[] {
  const unserved = enumerate([...kindsMissedIn(output), ...traffic.unserved], 5);
  return [
    traffic.writes.length === 0 && 'The program changed nothing, so little of it was judged. Its output may say why.',
    unserved &&
      `The program asked for ${unserved}, which the cluster does not serve. If it needs that, list the CRDs in \`manifests\`.`,
    ...judge.unrepeated.map(unrepeatedNote),
    program.allowNetwork && 'The program ran without the sandbox, and could reach the network.',
    NOT_EXERCISED,
  ].filter((warning): warning is string => !!warning);
}

export interface Summary extends Pick<Report, 'trials' | 'perturbations' | 'fidelity'> {
  calm: Trial;
  /** Events that never reached a trial, by reason. */
  skipped: Record<string, number>;
  /** The objects that the log starts with. */
  initialCount: number;
  startedMs: number;
}

export async function reportOf(
  module: ReconcilerModule,
  context: RunContext,
  judge: Judge,
  summary: Summary,
): Promise<Report> {
  const { calm, trials, perturbations, fidelity } = summary;
  const skipped = { ...summary.skipped };
  for (const reason of calm.skipped.values()) skipped[reason] = (skipped[reason] ?? 0) + 1;
  const doubts = [...context.doubts, ...doubtsAbout(calm)];
  const totalMs = Math.round(performance.now() - summary.startedMs);
  const report: Report = {
    reconciler: {
      name: module.name,
      version: module.version,
      digest: await digestOf(module, context.program.executable),
    },
    verdict: verdictOf(judge.divergences, doubts),
    seed: context.seed,
    trials,
    perturbations,
    events: { replayed: summary.initialCount + calm.final.landed - calm.skipped.size, skipped },
    warnings: [...doubts, ...context.warnings, ...warningsAbout(calm, context, judge)],
    fidelity,
    timing: { totalMs, trialsPerSecond: Math.round((100_000 * trials) / totalMs) / 100 },
    divergences: judge.divergences,
    output: calm.output,
  };
  // Drops `undefined`, so that a report equals its stored self.
  return JSON.parse(JSON.stringify(report)) as Report;
}
