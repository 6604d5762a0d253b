// A user's project outside the checkout, with Relist in its node_modules and the module that the guide shows.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DivergenceError, expectClean, reportOf } from '#testing';
import { root, scratchFolder } from '../support/cli.js';

const project = scratchFolder();
const write = (name: string, text: string) => writeFileSync(join(project, name), text);
const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd: project });

const guide = readFileSync(join(root, 'docs/writing-a-reconciler.md'), 'utf8');
const sample = (start: string) => guide.split(/^```.*\n/m).find((block) => block.trimStart().startsWith(start))!;

mkdirSync(join(project, 'node_modules'));
symlinkSync(root, join(project, 'node_modules/relist'));
write('package.json', '{}');
write('story.yaml', sample('# story.yaml'));
write('faulty.ts', sample('// mirror.ts'));
write(
  'fixed.ts',
  sample('// mirror.ts')
    .replace('import {', '$& keyOf,')
    .replace('owns:', `${sample('watches:')}$&`),
);

const log = join(project, 'story.yaml');
const [faulty, fixed] = [join(project, 'faulty.ts'), join(project, 'fixed.ts')];

test("the guide's first module fails with the text report, and passes with the watch that the guide adds", async () => {
  const out = join(project, 'found');
  const error: DivergenceError = await expectClean({ log, reconciler: faulty, out }).catch((thrown) => thrown);
  const reproduction = join(out, `${error.report.divergences[0]?.id}.json`);

  expect(error).toBeInstanceOf(DivergenceError);
  expect(error.message).toMatch(/error\[missed-reconcile\/not-mapped\].*run again \| npx relist replay .* --seed 1/s);
  await expect(expectClean({ reproduction })).rejects.toThrow('not-mapped');
  await expect(expectClean({ reproduction, reconciler: fixed })).resolves.toMatchObject({ verdict: 'clean' });
  await expect(expectClean({ log, reconciler: fixed, whatIf: true })).resolves.toMatchObject({ divergences: [] });
});

test('reportOf returns a report that has errors', async () => {
  expect(await reportOf({ log: [log], reconciler: faulty, perturb: [] })).toMatchObject({
    verdict: 'diverged',
    perturbations: [],
  });
});

test('an inconclusive replay and bad input both fail, with the cause', async () => {
  await expect(expectClean({ log, reconciler: 'tailscale-ingress' })).rejects.toThrow('inconclusive');
  await expect(reportOf({ log: 'absent.yaml', reconciler: fixed })).rejects.toThrow(/^error: .*absent.yaml/);
});

test.each([
  ['CommonJS', 'user.test.js', [], (names: string, from: string) => `const { ${names} } = require('${from}');`],
  [
    'ES module',
    'user.test.mjs',
    ['--experimental-vm-modules'],
    (names: string, from: string) => `import { ${names} } from '${from}';`,
  ],
])("a user's %s Jest test needs no configuration", async (_name, file, nodeFlags, load) => {
  write(
    file,
    `${load('expectClean', 'relist/testing')}
     ${load('keyOf', 'relist/sdk')}
     test('sdk', () => expect(keyOf({ metadata: { name: 'a' } })).toEqual({ name: 'a' }));
     test('testing', () => expect(expectClean({ log: 'story.yaml', reconciler: 'faulty.ts', trials: 1 })).rejects.toThrow('not-mapped'), 100000);`,
  );

  const { stderr } = await node(...nodeFlags, join(root, 'node_modules/jest/bin/jest.js'), '--runTestsByPath', file);

  expect(stderr).toContain('2 passed');
});

test.each([
  ['node16', 'typed.cts'],
  ['node16', 'typed.mts'],
  ['node10', 'typed.ts'],
])('the types hold under moduleResolution %s in %s', async (moduleResolution, file) => {
  write(
    file,
    `${readFileSync(fixed, 'utf8')}
     import { reportOf } from 'relist/testing';
     // @ts-expect-error -- a name is not a number
     reportOf({ log: 'a', reconciler: 'b' }).then((report): number => report.divergences[0].subjects[0].name);
     // @ts-expect-error -- an object needs metadata
     keyOf({ apiVersion: 'v1', kind: 'Pod' });`,
  );
  const module = moduleResolution === 'node10' ? 'commonjs' : moduleResolution;
  const options = {
    module,
    moduleResolution,
    target: 'es2022',
    strict: true,
    noEmit: true,
    types: [],
    ignoreDeprecations: '6.0',
    skipLibCheck: true,
  };
  write('tsconfig.json', JSON.stringify({ compilerOptions: options, files: [file] }));

  await expect(node(join(root, 'node_modules/typescript/bin/tsc')).catch((error) => error)).resolves.toMatchObject({
    stdout: '',
  });
});
