// Emits without checking types, which `npm run typecheck` does, so that starting stays quick.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root, unlessUnchanged } from './stamp.js';

const sources = ['apps', 'libs', 'migrations', 'bench', 'scripts']
  .filter((folder) => existsSync(join(root, folder)))
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name))
  .concat(join(root, 'tsconfig.json'), join(root, 'package-lock.json'))
  .sort();

function compile() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

await unlessUnchanged(
  join(root, 'dist/.built'),
  sources.flatMap((path) => [path, readFileSync(path)]),
  async () => {
    console.error('Building…');
    compile();
  },
);
