import { InvalidArgumentError, Option, type Command } from 'commander';
import { sourceClusterOption } from '../log-flags.js';

export interface OutputFlags {
  json?: boolean;
  junit?: string;
  markdown?: string;
  out?: string;
}

export interface RunFlags extends OutputFlags {
  cluster: 'simulated' | 'real';
  allowNetwork?: boolean;
}

export interface CheckFlags extends OutputFlags, Pick<ReplayFlags, 'from' | 'to' | 'namespace' | 'invariants'> {
  graceSeconds?: number;
  keepSecrets?: boolean;
  sourceCluster?: string;
}

export interface ReplayFlags extends RunFlags {
  reconciler: string[];
  trials?: number;
  seed?: number;
  perturb?: string[];
  actor?: string[];
  from?: string;
  to?: string;
  namespace?: string[];
  invariants?: string;
  expect?: string;
  standIns?: 'on' | 'off';
  whatIf?: boolean;
  drift?: boolean;
  minFidelity?: number;
  keepSecrets?: boolean;
  sourceCluster?: string;
  threads?: number;
}

export const REF_HELP = 'NAME[@VERSION] or PATH[@VERSION]';

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function commaSeparated(value: string, earlier: string[] = []): string[] {
  const items = value.split(',').map((item) => item.trim());
  if (items.includes('')) throw new InvalidArgumentError('Give one or more names, separated by commas.');
  return [...earlier, ...items];
}

export function wholeNumberFrom(least: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number.isSafeInteger(Number(value)) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  };
}

function fraction(value: string): number {
  if (value.trim() !== '' && Number(value) >= 0 && Number(value) <= 1) return Number(value);
  throw new InvalidArgumentError('Give a number from 0 to 1, such as 0.9.');
}

/** What `replay`, `compare` and `reproduce` all take. */
export function addRunFlags(command: Command): Command {
  const cluster = new Option(
    '--cluster <kind>',
    'real also tries each divergence on an etcd and kube-apiserver that Relist starts',
  );
  command
    .addOption(cluster.choices(['simulated', 'real']).default('simulated'))
    .option('--allow-network', 'run a program even where it cannot be cut off from the network');
  return addOutputFlags(command);
}

export function addOutputFlags(command: Command): Command {
  return command
    .option('--json', 'print one JSON document instead of text')
    .option('--junit <file>', 'also write the result as JUnit XML')
    .option('--markdown <file>', 'also write the result as Markdown, for a ticket or a pull request');
}

/** What `replay` and `compare` both take. */
export function addReplayFlags(command: Command): Command {
  command
    .argument('<log...>', 'files, folders, or - for standard input')
    .option('--trials <n>', 'how many times to run the log (default 100, or 8 for a program)', wholeNumberFrom(1))
    .option('--seed <n>', 'the same seed gives the same report (default 1)', wholeNumberFrom(0))
    .option(
      '--perturb <list>',
      'all (default), none, or some of: list-order, timing, stale-cache, restart, api-error, relist, cache-rewind',
      commaSeparated,
    )
    .option('--actor <name>', "the recorded controller's user or field manager; may be repeated", repeated)
    .option('--from <time>', 'start from the state at this RFC 3339 time')
    .option('--to <time>', 'stop at this RFC 3339 time')
    .option('--namespace <list>', 'replay only these namespaces, separated by commas', commaSeparated)
    .option('--invariants <file>', 'a YAML file of CEL rules that must hold whenever the reconciler is idle')
    .option('--expect <file>', 'a YAML file of differences that are meant')
    .addOption(
      new Option(
        '--stand-ins <mode>',
        "play Kubernetes' controllers and the kubelet (default: as the module says)",
      ).choices(['on', 'off']),
    )
    .option('--what-if', 'also delete what the reconciler made, and recreate what it read')
    .option('--drift', 'also check whether the recorded state itself is stale')
    .option(
      '--min-fidelity <fraction>',
      "be inconclusive unless this share of the recorded controller's objects end alike (default 0)",
      fraction,
    )
    .option('--keep-secrets', "let the reconciler see Secrets' real values")
    .addOption(sourceClusterOption())
    .option('--threads <n>', 'most worker threads to use', wholeNumberFrom(1))
    .option('--out <dir>', 'write a reproduction of each divergence, as <dir>/<id>.json');
  return addRunFlags(command);
}
