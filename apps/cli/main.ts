import { Command, CommanderError } from 'commander';
import { InputError } from '#limits';
import { registerServe } from './commands/serve.js';

// Each command imports what it needs when it runs, so that none pays for another's dependencies.
const program = new Command('relist')
  .description('Replays the events that a Kubernetes cluster had through a reconciler, and reports where it diverges.')
  .exitOverride();

registerServe(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(error instanceof InputError ? `error: ${error.message}` : error);
    process.exitCode = 2;
  }
}
