import type { Command } from 'commander';
import { sourceClusterOption } from '../log-flags.js';
import { addOutputFlags, commaSeparated, wholeNumberFrom, type CheckFlags } from '../replaying/flags.js';

export function registerCheck(program: Command): void {
  const command = program
    .command('check')
    .description('report the hot loops, refused writes, stuck deletions and broken rules in a log, with no reconciler')
    .argument('<log...>', 'files, folders, or - for standard input')
    .option('--invariants <file>', 'a YAML file of CEL rules that the recorded objects must keep')
    .option('--grace-seconds <n>', 'how long a rule must stay false to count (default 60)', wholeNumberFrom(0))
    .option('--from <sequence|time>', 'only from this event or time on')
    .option('--to <sequence|time>', 'only up to this event or time')
    .option('--namespace <list>', 'only these namespaces, separated by commas', commaSeparated)
    .option('--keep-secrets', "let rules see Secrets' real values")
    .addOption(sourceClusterOption())
    .option('--out <dir>', 'write a reproduction of each divergence, as <dir>/<id>.json');

  addOutputFlags(command).action(async (logs: string[], flags: CheckFlags) => {
    const { runCheck } = await import('../replaying/run.js');
    await runCheck(logs, flags);
  });
}
