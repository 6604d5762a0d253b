import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { InputError } from '#limits';
import { registerApiserver } from './commands/apiserver.js';
import { registerBuild } from './commands/build.js';
import { registerCheck } from './commands/check.js';
import { registerCompare } from './commands/compare.js';
import { registerDiff } from './commands/diff.js';
import { registerInit } from './commands/init.js';
import { registerInspect } from './commands/inspect.js';
import { registerReconcilers } from './commands/reconcilers.js';
import { registerRecord } from './commands/record.js';
import { registerReplay } from './commands/replay.js';
import { registerReproduce } from './commands/reproduce.js';
import { registerServe } from './commands/serve.js';
import { registerState } from './commands/state.js';
import { registerUpload } from './commands/upload.js';
import { registerWorker } from './commands/worker.js';

const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string };

// Each command imports what it needs when it runs, so that none pays for another's dependencies.
const program = new Command('relist')
  .description('Replays the events that a Kubernetes cluster had through a reconciler, and reports where it diverges.')
  .version(version, '--version')
  // So that it does not take a command's own `--version`.
  .enablePositionalOptions()
  .exitOverride();

registerServe(program);
registerWorker(program);
registerInspect(program);
registerState(program);
registerDiff(program);
registerCheck(program);
registerRecord(program);
registerUpload(program);
registerInit(program);
registerBuild(program);
registerReplay(program);
registerCompare(program);
registerReproduce(program);
registerReconcilers(program);
registerApiserver(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(error instanceof InputError ? `error: ${error.message}` : error);
    process.exitCode = 2;
  }
}
