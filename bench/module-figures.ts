// Measures a built checkout, which may be of another version, so it uses only what every version exports. Each
// measurement gets a process of its own, so that its CPU time and peak memory are its own.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Progress, ReplayOptions, Report, RunControl } from '#replay';
import { THIS_CHECKOUT } from './command.js';
import { cpuSecondsOf, watchPeakMib } from './process-usage.js';
import { largeLog, smallLog } from './workloads.js';

export interface TrialFigures {
  perSecond: number;
  perCpuSecond: number;
}

export interface LargeReplayFigures {
  seconds: number;
  cpuSeconds: number;
  peakMib: number;
}

const SELF = fileURLToPath(import.meta.url);
const TRIALS_PER_THREAD = 32_000;

const libraryPath = (checkout: string, name: string): string => join(checkout, 'dist/libs', name, 'index.js');

export function isBuilt(checkout: string): boolean {
  return existsSync(libraryPath(checkout, 'replay'));
}

export function measureTrials(threads: number, checkout = THIS_CHECKOUT): TrialFigures {
  return inOwnProcess('trials', checkout, threads);
}

export function measureLargeReplay(ingresses: number, checkout = THIS_CHECKOUT): LargeReplayFigures {
  return inOwnProcess('large-replay', checkout, ingresses);
}

function inOwnProcess<T>(workload: string, checkout: string, size: number): T {
  return JSON.parse(execFileSync(process.execPath, [SELF, workload, checkout, String(size)], { encoding: 'utf8' }));
}

/** Loads the log and the module, and gives the function that replays them. */
async function prepare(
  checkout: string,
  log: string,
): Promise<(options: ReplayOptions, control: RunControl) => Promise<Report>> {
  const urlOf = (name: string): string => pathToFileURL(libraryPath(checkout, name)).href;
  const { historyOfText }: typeof import('#events') = await import(urlOf('events'));
  const { loadReconciler, replay }: typeof import('#replay') = await import(urlOf('replay'));
  const history = await historyOfText(log, 'bench.jsonl');
  const module = await loadReconciler('tailscale-ingress@fixed');
  return async (options, control) => {
    const report = await replay(history, module, options, control);
    if (report.verdict !== 'clean') throw new Error(`The benchmark's replay is ${report.verdict}.`);
    return report;
  };
}

/** Like each peer, it is timed once it is warm: from the end of the first quarter of its trials. */
async function timeTrials(checkout: string, threads: number): Promise<TrialFigures> {
  const trials = threads * TRIALS_PER_THREAD;
  const marks: { done: number; seconds: number; cpuSeconds: number }[] = [];
  const onProgress = ({ phase, done }: Progress): void => {
    if (phase !== 'exploring' || done < trials / 4) return;
    marks.push({ done, seconds: performance.now() / 1000, cpuSeconds: cpuSecondsOf(process.pid) });
  };
  const run = await prepare(checkout, smallLog());
  await run({ trials, perturb: ['list-order'] }, { threads, onProgress });
  const [first, last] = [marks[0], marks.at(-1)];
  if (!first || !last || last.done === first.done) throw new Error('The replay reported too little progress to time.');
  const timed = last.done - first.done;
  return {
    perSecond: timed / (last.seconds - first.seconds),
    perCpuSecond: timed / (last.cpuSeconds - first.cpuSeconds),
  };
}

async function timeLargeReplay(checkout: string, ingresses: number): Promise<LargeReplayFigures> {
  const peakMib = watchPeakMib(process.pid);
  const run = await prepare(checkout, largeLog(ingresses));
  const cpuSecondsBefore = cpuSecondsOf(process.pid);
  const { timing } = await run({ perturb: [] }, { threads: 1 });
  return {
    seconds: timing.totalMs / 1000,
    cpuSeconds: cpuSecondsOf(process.pid) - cpuSecondsBefore,
    peakMib: peakMib(),
  };
}

if (process.argv[1] === SELF) {
  const [workload, checkout = THIS_CHECKOUT, size] = process.argv.slice(2);
  const time = workload === 'trials' ? timeTrials : timeLargeReplay;
  console.log(JSON.stringify(await time(checkout, Number(size))));
}
