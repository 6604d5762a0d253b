import type { Command } from 'commander';
import { InputError } from '#limits';
import { addReplayFlags, REF_HELP, repeated, type ReplayFlags } from '../replaying/flags.js';

export function registerReplay(program: Command): void {
  const command = program
    .command('replay')
    .description('run a log through a reconciler many times, and report where it diverges')
    .requiredOption('--reconciler <ref>', REF_HELP, repeated);

  addReplayFlags(command).action(async (logs: string[], flags: ReplayFlags) => {
    if (flags.reconciler.length > 1) throw new InputError('replay takes one --reconciler. For several, use compare.');
    const { runReplay } = await import('../replaying/run.js');
    await runReplay(logs, flags);
  });
}
