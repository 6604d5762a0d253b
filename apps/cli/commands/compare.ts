import type { Command } from 'commander';
import { InputError } from '#limits';
import { addReplayFlags, REF_HELP, repeated, type ReplayFlags } from '../replaying/flags.js';

export function registerCompare(program: Command): void {
  const command = program
    .command('compare')
    .description('run a log through several versions, and say which introduced and which fixed each divergence')
    .requiredOption('--reconciler <ref>', `${REF_HELP}; give two or more, oldest first`, repeated)
    .option('--upgrade', 'also start each version on the state that the one before left, and then roll back');

  addReplayFlags(command).action(async (logs: string[], flags: ReplayFlags & { upgrade?: boolean }) => {
    if (flags.reconciler.length < 2) throw new InputError('compare needs --reconciler at least twice, oldest first.');
    const { runCompare } = await import('../replaying/run.js');
    await runCompare(logs, flags);
  });
}
