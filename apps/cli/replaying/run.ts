import { dirname, resolve } from 'node:path';
import { check, reproduceCheck } from '#check';
import { InputError } from '#limits';
import { compare, parseInvariants, parseReproduction, replay, reproduce } from '#replay';
import type { ReconcilerModule, Report, Reproduction } from '#replay';
import { comparisonMarkdown, formatComparison, formatReport, reportMarkdown } from '#reporting';
import { parseFile } from './files.js';
import type { CheckFlags, ReplayFlags, RunFlags } from './flags.js';
import { loadModule, readInputs, readLogs } from './inputs.js';
import { commandLine, deliver, hasError, prepareOutputs, type Outcome } from './outputs.js';
import { supervise } from './supervise.js';

export async function runCheck(logs: string[], flags: CheckFlags): Promise<void> {
  const { from, to, namespace, graceSeconds } = flags;
  const invariants = flags.invariants === undefined ? undefined : parseFile(flags.invariants, parseInvariants);
  prepareOutputs(flags);
  const report = await check(await readLogs(logs, flags), { from, to, namespace, invariants, graceSeconds });
  deliver(outcomeOf(report, undefined, commandLine()), flags);
}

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
    markdown: (textOptions) => comparisonMarkdown(comparison, textOptions),
    hasFailed: regressed,
    rerun: commandLine(flags.seed === undefined ? versions[0]?.seed : undefined),
  };
  deliver(outcome, flags);
}

export async function runReproduce(file: string, flags: RunFlags & { reconciler?: string }): Promise<void> {
  const reproduction = parseFile(file, parseReproduction);
  prepareOutputs(flags);
  if (reproduction.check) {
    if (flags.reconciler !== undefined || flags.cluster === 'real')
      throw new InputError(`${file} is from a check, which runs nothing. Leave out --reconciler and --cluster.`);
    return deliver(outcomeOf(await reproduceCheck(reproduction), undefined, commandLine()), flags);
  }
  const module = await loadModule(flags.reconciler ?? recordedRef(reproduction, file));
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

function outcomeOf(report: Report, module: ReconcilerModule | undefined, rerun: string): Outcome {
  return {
    reports: [report],
    modules: module ? [module] : [],
    document: report,
    text: (options) => formatReport(report, options),
    markdown: (options) => reportMarkdown(report, options),
    hasFailed: hasError(report),
    rerun,
  };
}
