import { dirname, resolve } from 'node:path';
import { compare, parseReproduction, replay, reproduce } from '#replay';
import type { ReconcilerModule, Report, Reproduction } from '#replay';
import { formatComparison, formatReport } from '#reporting';
import { parseFile, prepareFile } from './files.js';
import type { ReplayFlags, RunFlags } from './flags.js';
import { loadModule, readInputs } from './inputs.js';
import { commandLine, deliver, hasError, type Outcome } from './outputs.js';
import { supervise } from './supervise.js';

export async function runReplay(logs: string[], flags: ReplayFlags): Promise<void> {
  const { history, modules, options } = await readInputs(logs, flags);
  const module = modules[0] as ReconcilerModule;
  const report = await supervise((control) => replay(history, module, options, control), flags.threads);
  if (!report) return;
  addWarnings(report, history.warnings);
  deliver(outcomeOf(report, module, commandLine(flags.seed === undefined ? report.seed : undefined)), flags);
}

export async function runCompare(logs: string[], flags: ReplayFlags & { upgrade?: boolean }): Promise<void> {
  const { history, modules, options } = await readInputs(logs, flags);
  const withUpgrade = { ...options, upgrade: flags.upgrade };
  const comparison = await supervise((control) => compare(history, modules, withUpgrade, control), flags.threads);
  if (!comparison) return;
  const { versions, regressed } = comparison;
  for (const report of versions) addWarnings(report, history.warnings);
  const outcome: Outcome = {
    reports: versions,
    modules,
    document: comparison,
    text: (textOptions) => formatComparison(comparison, textOptions),
    hasFailed: regressed,
    rerun: commandLine(flags.seed === undefined ? versions[0]?.seed : undefined),
  };
  deliver(outcome, flags);
}

export async function runReproduce(file: string, flags: RunFlags & { reconciler?: string }): Promise<void> {
  const reproduction = parseFile(file, parseReproduction);
  const module = await loadModule(flags.reconciler ?? recordedRef(reproduction, file));
  if (flags.junit !== undefined) prepareFile(flags.junit);
  const report = await supervise((control) =>
    reproduce(reproduction, module, { ...control, cluster: flags.cluster, allowNetwork: flags.allowNetwork }),
  );
  if (report) deliver(outcomeOf(report, module, commandLine()), flags);
}

function recordedRef({ reconciler: { name, version, module } }: Reproduction, file: string): string {
  return `${module ? resolve(dirname(file), module) : name}@${version}`;
}

function addWarnings(report: Report, fromReading: readonly string[]): void {
  report.warnings = [...new Set([...report.warnings, ...fromReading])];
}

function outcomeOf(report: Report, module: ReconcilerModule, rerun: string): Outcome {
  return {
    reports: [report],
    modules: [module],
    document: report,
    text: (options) => formatReport(report, options),
    hasFailed: hasError(report),
    rerun,
  };
}
