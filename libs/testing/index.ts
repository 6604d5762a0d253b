// What `relist/testing` exports. Each call resolves with the report, or rejects with its text, in any test framework.
import type { Report } from '../replay/report.js';
import type { Perturbation } from '../trial/choice.js';
import { runCommand, type CommonOptions } from './run-command.js';

export type { Divergence, Report } from '../replay/report.js';
export { DivergenceError } from './divergence-error.js';

/** The options of `relist replay`, in camel case. Paths are relative to the working directory. */
export interface ReplayTest extends CommonOptions {
  /** Files or folders. */
  log: string | string[];
  /** `PATH[@VERSION]` or `NAME[@VERSION]`. */
  reconciler: string;
  trials?: number;
  /** 1 unless given, so that a test gives the same answer every time. */
  seed?: number;
  perturb?: Perturbation[];
  actor?: string | string[];
  from?: string;
  to?: string;
  namespace?: string[];
  /** A YAML file of CEL rules. */
  invariants?: string;
  /** A YAML file of differences that are meant. */
  expect?: string;
  standIns?: boolean;
  whatIf?: boolean;
  drift?: boolean;
  minFidelity?: number;
  keepSecrets?: boolean;
  threads?: number;
  /** A folder for reproductions. */
  out?: string;
}

export interface ReproductionTest extends CommonOptions {
  /** A file that `--out` wrote. */
  reproduction: string;
  /** The reconciler that the file names, unless given. */
  reconciler?: string;
}

/** Runs a replay or a reproduction, and rejects with a `DivergenceError` if it has an error or is inconclusive. */
export async function expectClean(test: ReplayTest | ReproductionTest): Promise<Report> {
  const { report, failure } = await run(test);
  if (failure) throw failure;
  return report;
}

/** Runs a replay or a reproduction, and returns the report whatever its verdict. Rejects only on bad input. */
export async function reportOf(test: ReplayTest | ReproductionTest): Promise<Report> {
  return (await run(test)).report;
}

function run(test: ReplayTest | ReproductionTest): ReturnType<typeof runCommand> {
  if ('reproduction' in test) {
    const { reproduction, ...options } = test;
    return runCommand('reproduce', [reproduction], options);
  }
  const { log, seed = 1, perturb, standIns, ...options } = test;
  if (!log) throw new TypeError('Give either `log` and `reconciler`, or `reproduction`.');
  return runCommand('replay', [log].flat(), {
    ...options,
    seed,
    standIns: standIns === undefined ? undefined : standIns ? 'on' : 'off',
    perturb: perturb?.length === 0 ? 'none' : perturb,
  });
}
