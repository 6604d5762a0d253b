import { InvalidArgumentError, Option, type Command } from 'commander';
import { InputError } from '#limits';
import type { RecordOptions } from '../record/record.js';

function names(text: string, earlier: string[] = []): string[] {
  const given = text.split(/[\s,]+/).filter(Boolean);
  if (given.length === 0) throw new InvalidArgumentError('Give one or more names, separated by commas.');
  return [...new Set([...earlier, ...given])];
}

export function registerRecord(program: Command): void {
  program
    .command('record')
    .description("list and watch a cluster's objects, read-only, and keep every change as a log")
    .requiredOption('--kinds <a,b>', 'what to record, as kubectl names it: services,ingresses,deploy', names)
    .option('--namespace <a,b>', 'only these namespaces (default: all)', names)
    .option('--kubeconfig <file>', 'default: KUBECONFIG, ~/.kube/config, or the service account of this pod')
    .option('--context <name>', "default: the kubeconfig's current one")
    .addOption(
      new Option('--out <file>', 'write to this file, or continue it; - for standard output').conflicts('append'),
    )
    .option(
      '--append <url>',
      "append to a service's log: http://HOST/api/v1/logs/name:NAME/events (token: RELIST_TOKEN)",
    )
    .option('--keep-secrets', 'record Secret values as they are, not as hashes')
    .action(async (options: RecordOptions) => {
      if (!options.out && !options.append)
        throw new InputError('Say where the recording goes: --out FILE or --append URL.');
      await (await import('../record/record.js')).record(options);
    });
}
