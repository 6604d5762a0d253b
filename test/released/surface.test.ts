import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { relist, root, scratchFolder } from '../support/cli.js';
import { released, surface } from './support.js';

const project = scratchFolder();
const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd: project });

beforeAll(() => {
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(root, join(project, 'node_modules/relist'));
});

afterAll(() => rmSync(project, { recursive: true }));

test.each(Object.entries(surface.exports))(
  '%s still gives its exports to import and to require',
  async (entry, names) => {
    const print = `import('${entry}').then((imported) =>
    console.log(JSON.stringify([Object.keys(imported), Object.keys(require('${entry}'))])))`;

    const { stdout } = await node('--eval', print);

    expect(JSON.parse(stdout)).toEqual([expect.arrayContaining(names), expect.arrayContaining(names)]);
  },
);

test("the release's types are still exported, and a module that was written against them compiles", async () => {
  const exports = Object.entries(surface.types).map(([entry, names]) => `export type { ${names} } from '${entry}';`);
  writeFileSync(join(project, 'types.mts'), exports.join('\n'));
  copyFileSync(released('reconcilers/greeter.ts'), join(project, 'greeter.mts'));
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --lib es2023'.split(' ');

  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  const { stdout } = await node(tsc, ...flags, 'types.mts', 'greeter.mts').catch((failure) => failure);

  expect(stdout).toBe('');
});

test.each(Object.entries(surface.flags))('relist %s still takes its flags', async (command, flags) => {
  const { code, stdout } = await relist([command, '--help']);

  const listed = [...stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)( [<[])?/gm)];
  expect(listed.map(([, flag, value]) => (value ? `${flag} VALUE` : flag))).toEqual(expect.arrayContaining(flags));
  expect(stdout).toContain(`Usage: relist ${command}`);
  expect(code).toBe(0);
});
