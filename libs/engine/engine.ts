import type { HistorySource } from '#events';
import { InputError } from '#limits';
import { kubeBinary } from '#real-cluster';
import * as modules from '#replay';
import type { Comparison, ReconcilerModule, ReplayOptions, Report, Reproduction, RunControl } from '#replay';

/** Where a reconciler runs. */
export interface Placement {
  /** `real` also tries each divergence on an etcd and kube-apiserver that Relist starts. */
  cluster?: 'simulated' | 'real';
  /** Runs a program without the sandbox. Never take it from a request. */
  allowNetwork?: boolean;
}

export interface EngineOptions extends ReplayOptions, Placement {}

// Imported on use, so that a module's replay does not pay for the HTTP server and its tables.
let imported: Promise<typeof import('#programs')> | undefined;
const programs = (): Promise<typeof import('#programs')> => (imported ??= import('#programs'));

/** Checks what would otherwise fail only after the replay. */
function checkedOptions(options: EngineOptions): EngineOptions {
  const { cluster = 'simulated', allowNetwork } = options;
  if (cluster !== 'simulated' && cluster !== 'real')
    throw new InputError(`\`cluster\` is "simulated" or "real", not "${cluster}".`);
  if (cluster === 'real') ['etcd', 'kube-apiserver'].forEach(kubeBinary);
  return { ...modules.checked(modules.replayOptionsSchema, options, 'Bad option'), cluster, allowNetwork };
}

async function confirmed(
  report: Report,
  module: ReconcilerModule,
  { cluster, allowNetwork }: Placement,
  control: RunControl,
): Promise<Report> {
  if (cluster !== 'real') return report;
  if (module.program) return (await programs()).confirmProgramDivergences(report, module, { ...control, allowNetwork });
  return (await import('#confirm')).confirmDivergences(report, module, control);
}

export async function replay(
  source: HistorySource,
  module: ReconcilerModule,
  given: EngineOptions = {},
  control: RunControl = {},
): Promise<Report> {
  const options = checkedOptions(given);
  const run = module.program ? (await programs()).replayProgram : modules.replay;
  return confirmed(await run(source, module, options, control), module, options, control);
}

export async function compare(
  source: HistorySource,
  versions: readonly ReconcilerModule[],
  given: EngineOptions & { upgrade?: boolean } = {},
  control: RunControl = {},
): Promise<Comparison> {
  const options = { ...checkedOptions(given), upgrade: given.upgrade };
  const [program, module] = [versions.find((one) => one.program), versions.find((one) => !one.program)];
  if (program && module)
    throw new InputError(
      `${program.name} is a program and ${module.name} is not. Compare programs with programs, or replay each by itself.`,
    );
  const run = program && versions.length > 1 ? (await programs()).comparePrograms : modules.compare;
  const comparison = await run(source, versions, options, control);
  const reports: Report[] = [];
  for (const [index, report] of comparison.versions.entries())
    reports.push(await confirmed(report, versions[index]!, options, control));
  return { ...comparison, versions: reports };
}

export async function reproduce(
  reproduction: Reproduction,
  module: ReconcilerModule,
  control: RunControl & Placement = {},
): Promise<Report> {
  const placement = checkedOptions({ cluster: control.cluster, allowNetwork: control.allowNetwork });
  const run = module.program ? (await programs()).reproduceProgram : modules.reproduce;
  return confirmed(await run(reproduction, module, control), module, placement, control);
}
