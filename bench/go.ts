// The Go example as WebAssembly, against itself as a process.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { historyOfText } from '#events';
import { buildOperator } from '#go-build';
import { findExecutable } from '#processes';
import { loadReconciler, replay, type Progress } from '#replay';
import { THIS_CHECKOUT, timeReplay } from './command.js';
import { residentMibOf } from './process-usage.js';
import { ingressesLog } from './workloads.js';

const EXAMPLE = join(THIS_CHECKOUT, 'examples/go-operator');
const LOG = readFileSync(join(THIS_CHECKOUT, 'examples/logs/ingress-foreign-class.audit.jsonl'), 'utf8');
const WASM_TRIALS = 1000;
const PROCESS_TRIALS = 40;
const QUARTERS = [1, 2, 3, 4];

interface Mark {
  done: number;
  seconds: number;
  residentMib: number;
}

export async function benchGo(): Promise<string> {
  if (!findExecutable('go')) return 'The Go example: not run, needs Go';
  const folder = mkdtempSync(join(tmpdir(), 'relist-bench-'));
  try {
    for (const name of ['wasm.mjs', 'operator.mjs']) copyFileSync(join(EXAMPLE, name), join(folder, name));
    await buildOperator({ package: '.', dir: EXAMPLE, out: join(folder, 'operator.wasm') });
    execFileSync('go', ['build', '-o', join(folder, 'bin/operator'), '.'], { cwd: EXAMPLE });
    return ['The Go example', ...(await againstProcess(folder)), ...(await defaultReplays(folder))].join('\n');
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function againstProcess(folder: string): Promise<string[]> {
  const wasm = await markTrials(join(folder, 'wasm.mjs'), WASM_TRIALS);
  const native = await markTrials(join(folder, 'operator.mjs'), PROCESS_TRIALS);
  const memory = QUARTERS.map((quarter) => wasm.find(({ done }) => done >= (quarter * WASM_TRIALS) / 4)!.residentMib);
  return [
    `  trials a second: ${rateOf(wasm).toFixed(1)} as WebAssembly, ${rateOf(native).toFixed(2)} as a process; ` +
      `${(rateOf(wasm) / rateOf(native)).toFixed(1)} times as many`,
    `  memory after each quarter of ${WASM_TRIALS} clean trials: ${memory.map((mib) => mib.toFixed(0)).join(', ')} MiB`,
  ];
}

/** Both sides have every perturbation and oracle on, and every core. The marks start once the baseline is done. */
async function markTrials(module: string, trials: number): Promise<Mark[]> {
  const marks: Mark[] = [];
  const onProgress = ({ phase, done }: Progress): void => {
    if (phase !== 'exploring' || done === 0) return;
    marks.push({ done, seconds: performance.now() / 1000, residentMib: residentMibOf(process.pid) });
  };
  const reconciler = await loadReconciler(`${module}@fixed`, { allowPaths: true });
  const { verdict } = await replay(await historyOfText(LOG, 'bench.jsonl'), reconciler, { trials }, { onProgress });
  if (verdict !== 'clean') throw new Error(`The benchmark's replay of ${module} is ${verdict}.`);
  return marks;
}

function rateOf(marks: readonly Mark[]): number {
  const [first, last] = [marks[0]!, marks.at(-1)!];
  return (last.done - first.done) / (last.seconds - first.seconds);
}

async function defaultReplays(folder: string): Promise<string[]> {
  const faulty = ['--reconciler', `${join(folder, 'wasm.mjs')}@early-return`];
  const small = await timeReplay(LOG, faulty);
  const pass = await timeReplay(ingressesLog(500), [...faulty, '--trials', '1', '--perturb', 'none']);
  const large = await timeReplay(ingressesLog(500), faulty);
  return [
    `  a default replay of @early-return: ${small.seconds.toFixed(1)} s; ${small.report.divergences[0]?.cause}`,
    `  of 500 Ingresses: ${large.seconds.toFixed(1)} s, ${large.peakMib.toFixed(0)} MiB; ` +
      `${(large.seconds / pass.seconds).toFixed(2)} passes; ${large.report.divergences[0]?.cause}`,
  ];
}
