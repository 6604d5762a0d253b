import type { Command } from 'commander';
import type { Replacement } from '#go-build';
import { InputError } from '#limits';

interface Flags {
  out: string;
  dir?: string;
  replace?: Replacement[];
  tags?: string;
  ldflags?: string;
}

export function registerBuild(program: Command): void {
  program
    .command('build')
    .description('compile a Go operator, unchanged, to a .wasm file that replays on a virtual clock')
    .argument('<package>', 'its main package, such as . or ./cmd')
    .requiredOption('--out <file.wasm>', 'where to write it')
    .option('--dir <dir>', 'the checkout to run Go in (default: the current folder)')
    .option('--replace <file=with>', 'compile another file in place of one; may be repeated', addReplacement)
    .option('--tags <a,b>', 'build tags')
    .option('--ldflags <text>', "flags for Go's linker")
    .action(build);
}

function addReplacement(text: string, earlier: Replacement[] = []): Replacement[] {
  const [, file, replacement = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!file) throw new InputError(`--replace takes FILE=WITH, not ${JSON.stringify(text)}.`);
  return [...earlier, { file, with: replacement }];
}

async function build(mainPackage: string, flags: Flags): Promise<void> {
  const { buildOperator } = await import('#go-build');
  const tags = flags.tags?.split(/[,\s]+/).filter(Boolean);
  const info = await buildOperator({ ...flags, package: mainPackage, tags, onProgress: console.error });
  for (const { hook, reason, without } of info.missingHooks) {
    console.error(`warning: the hook ${hook} was left out, since ${reason}. Without it, ${without}.`);
  }
  if (info.standIns.length > 0) console.log(`Stand-ins replace ${info.standIns.join(', ')}.`);
  console.log(
    `Wrote ${flags.out}, with ${info.hooks.length} of ${info.hooks.length + info.missingHooks.length} hooks.`,
  );
}
