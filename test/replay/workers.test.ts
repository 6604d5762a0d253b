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
    ['kills the process', "if (key.name === 'b') process.kill(process.pid, 'SIGKILL');", 'exit'],
    [
      'fills the heap',
      "for (const kept = []; key.name === 'b'; ) kept.push(new Array(1e5).fill({}));",
      'out-of-memory',
    ],
    ['grows one array', "for (const all = []; key.name === 'b'; ) all.push(all.length);", 'out-of-memory'],
    [
      'fills the memory of WebAssembly',
      "if (key.name === 'b') new Uint8Array((globalThis.kept ??= new WebAssembly.Memory({ initial: 2 ** 14 })).buffer).fill(1);",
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

describe('a death that is no single call’s doing is no crash:', () => {
  const env = { RELIST_MAX_REPLAY_MEMORY_MB: '256' };
  const run = (name: string, text: string, ...flags: string[]) =>
    relist(['replay', log, '--reconciler', write(`${name}.mjs`, text), ...flags], { env });

  test('a slow leak fails the replay, and names the limit', async () => {
    const many = write('many.jsonl', logOf(Array.from({ length: 300 }, (_, index) => widget(`w${index}`))));
    const leaky = write('leaky.mjs', moduleWith('(globalThis.kept ??= []).push(Buffer.alloc(2 ** 21, 1));'));
    expect(await relist(['replay', many, '--reconciler', leaky], { env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/256 MB.*RELIST_MAX_REPLAY_MEMORY_MB.*no single call/),
    });
  });

  test('threads that do not fit side by side give way to one', async () => {
    const heavy = moduleWith('globalThis.table ??= Buffer.alloc(90 * 2 ** 20, 1);');
    expect(await run('heavy', heavy, '--threads', '4', '--trials', '400')).toMatchObject({ code: 0 });
  });

  test('a module that is greedy as it loads is refused', async () => {
    expect(await run('loading', `globalThis.kept = Buffer.alloc(2 ** 30, 1); ${moduleWith('')}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('while loading, it ran out of its 256 MB'),
    });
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
