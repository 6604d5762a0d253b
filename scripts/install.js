// sqlite3 compiles for minutes where it has no prebuilt binary, so install only when the lockfile or Node changed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, unlessUnchanged } from './stamp.js';

const inputs = [readFileSync(join(root, 'package-lock.json')), process.versions.modules, process.arch];

await unlessUnchanged(join(root, 'node_modules/.relist-installed'), inputs, () => {
  console.error('Installing dependencies…');
  const command = existsSync(join(root, 'node_modules')) ? 'install' : 'ci';
  const { status } = spawnSync('npm', [command, '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: root,
    env: { JOBS: 'max', ...process.env },
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  if (status !== 0) process.exit(status ?? 1);
});
