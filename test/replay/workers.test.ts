import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyOfText, readHistory } from '#events';
import { listReconcilers, loadReconciler, replay, runBatch } from '#replay';
import { exampleLog, relist, scratchFolder } from '../support/cli.js';
import { logOf, widget } from '../support/story.js';

const folder = scratchFolder();
const write = (name: string, text: string) => (writeFileSync(join(folder, name), text), join(folder, name));
const moduleWith = (body: string) =>
  `export default { name: 'w', for: { apiVersion: 'example.com/v1', kind: 'Widget' },\n async reconcile(key, ctx) {\n ${body} } };`;
const log = write('log.jsonl', logOf([widget('a'), widget('b')]));

describe('a module that misbehaves is a crash:', () => {
  test.each([
    ['spins', "while (key.name === 'b');", 'never-returns'],
    ['waits for ever', "if (key.name === 'b') await new Promise(() => {});", 'never-returns'],
    ['ends the process', "if (key.name === 'b') process.exit(0);", 'exit'],
    [
      'fills the memory',
      "for (const kept = []; key.name === 'b'; ) kept.push(new Array(1e5).fill({}));",
      'out-of-memory',
    ],
  ])('one that %s', async (name, body, cause) => {
    const env =
      cause === 'out-of-memory'
        ? { RELIST_MAX_WORKER_MEMORY_MB: '128', RELIST_MAX_CALL_MS: '60000' }
        : { RELIST_MAX_CALL_MS: '2000' };
    const { code, stdout } = await relist(
      ['replay', log, '--reconciler', write(`${name}.mjs`, moduleWith(body)), '--json'],
      { env },
    );
    expect(JSON.parse(stdout).divergences).toMatchObject([
      { kind: 'crash', cause, subjects: [{ name: 'b' }], trigger: { line: 2 } },
    ]);
    expect(code).toBe(1);
  });

  test('one that throws a TypeError is pointed to by its own file and line, and its prints stay out of the report', async () => {
    const path = write('typo.ts', moduleWith("console.log('noise'); (key as any).missing.field;"));
    const { stdout } = await relist(['replay', log, '--reconciler', path, '--json', '--trials', '3']);
    expect(JSON.parse(stdout).divergences[0].summary).toContain('(at typo.ts:3)');
  });
});

test.each([
  ['export default {', /broken\.ts:1:\d+: Expected/],
  ["import './absent.js'; export default {}", /Could not resolve "\.\/absent\.js"/],
  ["\nthrow new Error('no config'); export default {}", /it threw Error: no config \(at broken\.ts:2\)/],
  ['export const a = 1', /default export must be a reconciler/],
  ["export default { name: 'w', for: { kind: 'Pod' }, reconcile() {} }", /"w" needs `for: \{ apiVersion, kind \}`/],
])('the module %j is refused with the cause', async (text, message) => {
  await expect(loadReconciler(write('broken.ts', text), { allowPaths: true })).rejects.toThrow(message);
});

test('a folder’s modules are found by their own names, and a path is no name', async () => {
  const modules = scratchFolder();
  writeFileSync(join(modules, 'helper.ts'), 'export const version: string = "v2";');
  writeFileSync(
    join(modules, 'file.ts'),
    `import { version } from './helper.js';\n${moduleWith('').replace("'w',", "'w', version,")}`,
  );
  expect((await listReconcilers({ folder: modules })).filter(({ builtIn }) => !builtIn)).toMatchObject([
    { name: 'w', versions: ['v2'] },
  ]);
  await expect(loadReconciler('w@v1', { folder: modules })).rejects.toThrow('Its versions are: v2');
  await expect(loadReconciler(join(modules, 'file.ts'), { folder: modules })).rejects.toThrow('Unknown reconciler');
});

test('a module that is not deterministic is named as such, and raises no false alarm', async () => {
  const body =
    "await ctx.client.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: key, data: { n: String(Math.random()) } }, { fieldManager: 'w' });";
  const module = await loadReconciler(write('random.mjs', moduleWith(body)), { allowPaths: true });
  const report = await replay(await historyOfText(logOf([widget('a')]), 'log'), module, { trials: 10 });
  expect(report).toMatchObject({ verdict: 'clean', warnings: [expect.stringContaining('not deterministic')] });
});

test('one seed gives one report, however the trials are shared out', async () => {
  const history = await readHistory([exampleLog('ingress-foreign-class.audit.jsonl')]);
  const module = await loadReconciler('tailscale-ingress@early-break');
  const distribute = (job, batches) => batches.map((batch) => runBatch(JSON.parse(JSON.stringify(job)), batch));
  const reports = [];
  for (const control of [{ threads: 1 }, { threads: 2 }, { distribute }]) {
    reports.push({ ...(await replay(history, module, { seed: 7, trials: 120 }, control)), timing: undefined });
  }
  expect(reports[0].divergences).toHaveLength(1);
  expect(reports.slice(1)).toEqual([reports[0], reports[0]]);
});

test('a cancelled replay stops', async () => {
  const controller = new AbortController();
  const control = {
    signal: controller.signal,
    onProgress: ({ done }) => done > 0 && controller.abort(new Error('cancelled')),
  };
  const history = await readHistory([exampleLog('ingress-foreign-class.audit.jsonl')]);
  await expect(
    replay(history, await loadReconciler('tailscale-ingress'), { trials: 1_000_000 }, control),
  ).rejects.toThrow('cancelled');
});
