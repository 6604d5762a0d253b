import { join, relative, resolve, sep } from 'node:path';
import { printable, printableJson } from '#events';
import type { ReconcilerModule, Report } from '#replay';
import { formatJunit, isCheck, shellCommand, type TextOptions } from '#reporting';
import { prepareFile, prepareFolder, writeFile } from './files.js';
import type { OutputFlags } from './flags.js';

export interface Outcome {
  /** One for each of `modules`, of which a check has none. */
  reports: Report[];
  modules: ReconcilerModule[];
  /** What `--json` prints. */
  document: unknown;
  text(options: TextOptions): string;
  markdown(options: TextOptions): string;
  hasFailed: boolean;
  rerun: string;
}

export function hasError(report: Report): boolean {
  return report.divergences.some(({ severity }) => severity === 'error');
}

/** This process's command line, with the seed spelled out. */
export function commandLine(seedToAdd?: number): string {
  const words = process.argv.slice(2);
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  return shellCommand([
    'relist',
    ...words.toSpliced(end, 0, ...(seedToAdd === undefined ? [] : ['--seed', `${seedToAdd}`])),
  ]);
}

export function prepareOutputs({ out, junit, markdown }: OutputFlags): void {
  if (out !== undefined) prepareFolder(out);
  for (const file of [junit, markdown]) if (file !== undefined) prepareFile(file);
}

/** Prints the result, writes the files that were asked for, and sets the exit code. */
export function deliver(outcome: Outcome, flags: OutputFlags): void {
  const { reports, modules, rerun } = outcome;
  const files = new Map<string, string>();
  try {
    if (flags.out !== undefined) {
      saveReproductions(flags.out, outcome, files);
      saveProgramOutput(flags.out, reports);
    }
    if (flags.junit !== undefined) writeFile(flags.junit, formatJunit(reports));
    if (flags.markdown !== undefined) writeFile(flags.markdown, outcome.markdown({ rerun, files }));
  } finally {
    // A full disk must not cost the result of a long run.
    const options = { colour: usesColour(), description: modules.at(-1)?.description, rerun, files };
    process.stdout.write(flags.json ? `${printableJson(outcome.document)}\n` : outcome.text(options));
  }

  const unjudged = reports.filter(({ verdict }) => verdict === 'inconclusive');
  process.exitCode = outcome.hasFailed ? 1 : unjudged.length > 0 ? 2 : 0;
  if (process.exitCode !== 2) return;
  const what = unjudged.some(({ reconciler }) => isCheck(reconciler)) ? 'check' : 'replay';
  console.error(`error: the ${what} is inconclusive.${flags.json || !process.stdout.isTTY ? causes(unjudged) : ''}`);
}

function causes(reports: Report[]): string {
  return [...new Set(reports.flatMap(({ inconclusive = [] }) => inconclusive))]
    .map((cause) => `\n  ${printable(cause)}`)
    .join('');
}

/** Where several versions share a divergence, the file is that of the last. */
function saveReproductions(folder: string, { reports, modules }: Outcome, files: Map<string, string>): void {
  for (const [index, report] of reports.entries()) {
    const path = modules[index]?.path;
    const module = path && relativeModulePath(folder, path);
    for (const { id, reproduction } of report.divergences) {
      const file = join(folder, `${id}.json`);
      writeFile(file, `${printableJson({ ...reproduction, reconciler: { ...reproduction.reconciler, module } })}\n`);
      files.set(id, file);
    }
  }
}

function saveProgramOutput(folder: string, reports: Report[]): void {
  const sections = reports.flatMap(({ reconciler: { name, version }, output }) =>
    output === undefined ? [] : [`==> ${name}@${version} <==\n${output}`],
  );
  if (sections.length > 0) writeFile(join(folder, 'program.log'), sections.join('\n'));
}

function relativeModulePath(folder: string, path: string): string {
  return relative(resolve(folder), path).split(sep).join('/');
}

function usesColour(): boolean {
  return process.stdout.isTTY && process.stdout.hasColors();
}
