import type { Command } from 'commander';
import { addRunFlags, REF_HELP, type RunFlags } from '../replaying/flags.js';

export function registerReproduce(program: Command): void {
  const command = program
    .command('reproduce')
    .description('run a reproduction that replay or check wrote with --out')
    .argument('<file>', 'the reproduction')
    .option('--reconciler <ref>', `${REF_HELP}, instead of the one that the file names`);

  addRunFlags(command).action(async (file: string, flags: RunFlags & { reconciler?: string }) => {
    const { runReproduce } = await import('../replaying/run.js');
    await runReproduce(file, flags);
  });
}
