import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Comparison, Report } from '#replay';
import { bin, exampleLog, relist, root, scratchFolder } from '../support/cli.js';

const FOREIGN_CLASS = exampleLog('ingress-foreign-class.audit.jsonl');
const EXAMPLES = join(root, 'examples/reconcilers');
const MACHINES = join(EXAMPLES, 'missing-watch.yaml');
const ingress = (version: string) => ['--reconciler', `tailscale-ingress@${version}`];

describe('replay', () => {
  test('the text names what went stale, the event, the blocker, the field, the fix and how to run again', async () => {
    const { code, stdout } = await relist(['replay', FOREIGN_CLASS, ...ingress('early-return'), '--trials', '10']);

    expect(stdout).toMatch(/^error\[missed-reconcile\/early-return\]: /);
    expect(stdout).toMatch(/--> .*ingress-foreign-class.audit.jsonl:342\n/);
    expect(stdout).toContain('stale | Ingress shop/ingress-tailscale-1');
    expect(stdout).toContain('trigger | Service shop/web was created by admin');
    expect(stdout).toContain('blocker | Ingress shop/ingress-nginx');
    expect(stdout).toMatch(/expected +"http:\/\/10.96.57.83:80\/"\n.*actual +"http:\/\/10.96.221.49:80\/"/);
    expect(stdout).toMatch(/usual fix \| .*continue/);
    expect(stdout).toContain('not the real program');
    expect(stdout).toMatch(/seed \| (\d+)\n run again \| relist replay .* --trials 10 --seed \1\n/);
    expect(code).toBe(1);
  });

  test('a log on standard input is replayed with the perturbations and invariants given', async () => {
    const invariants = join(scratchFolder(), 'rules.yaml');
    const rule = {
      name: 'never-runs',
      for: { apiVersion: 'example.com/v1', kind: 'Machine' },
      expression: 'object.status.phase != "Running"',
    };
    writeFileSync(invariants, JSON.stringify([rule]));
    const flags = ['--perturb', 'timing,restart', '--invariants', invariants, '--trials', '5', '--seed', '7', '--json'];

    const { code, stdout } = await relist(
      ['replay', '-', '--reconciler', join(EXAMPLES, 'missing-watch.ts'), ...flags],
      { input: readFileSync(MACHINES) },
    );

    expect(JSON.parse(stdout)).toMatchObject({
      seed: 7,
      trials: 5,
      perturbations: ['timing', 'restart'],
      divergences: [{ kind: 'invariant', cause: 'never-runs' }],
    });
    expect(code).toBe(1);
  });

  test('a replay in which nothing was reconciled is inconclusive, and says why', async () => {
    const { code, stdout, stderr } = await relist(['replay', MACHINES, ...ingress('fixed'), '--json']);
    const report: Report = JSON.parse(stdout);

    expect(report.verdict).toBe('inconclusive');
    expect(stderr).toContain(report.warnings[0]);
    expect(code).toBe(2);
  });

  test.each([
    [['--trials', '0'], /--trials.*1 or more/],
    [['--trials', '1000001'], /RELIST_MAX_TRIALS/],
    [['--seed', '1.5'], /--seed.*whole number/],
    [['--perturb', 'gremlins'], /list-order.*"gremlins"/],
    [['--from', 'teatime'], /from/],
    [['--cluster', 'production'], /simulated, real/],
    [['--invariants', 'absent.yaml'], /Cannot read absent.yaml: no such file/],
    [['--out', join(MACHINES, 'below')], /Cannot write to the folder/],
    [['--junit', EXAMPLES], /is a folder/],
    [ingress('early-return'), /use compare/],
  ])('%j is refused with the cause', async (flags, cause) => {
    const { code, stdout, stderr } = await relist(['replay', FOREIGN_CLASS, ...ingress('fixed'), ...flags]);

    expect(stderr).toMatch(cause);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  });

  test('long work shows progress, and Ctrl-C stops it without a result', async () => {
    const child = spawn(process.execPath, [
      bin,
      'replay',
      FOREIGN_CLASS,
      ...ingress('fixed'),
      '--trials',
      '1000000',
      '--threads',
      '1',
    ]);
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (chunk) => (output.stdout += chunk));
    child.stderr.on('data', (chunk) => {
      output.stderr += chunk;
      if (!child.killed && output.stderr.includes('of 1,000,000')) child.kill('SIGINT');
    });

    expect(await once(child, 'close')).toEqual([130, null]);
    expect(output).toEqual({ stdout: '', stderr: expect.stringContaining('Interrupted') });
  });
});

describe('reproduce', () => {
  test('a saved divergence is small, fails under its version and passes under the fix', async () => {
    const cwd = scratchFolder();
    await relist(['replay', FOREIGN_CLASS, ...ingress('early-return'), '--out', 'found', '--junit', 'ci/junit.xml'], {
      cwd,
    });
    const file = join(cwd, 'found', ...readdirSync(join(cwd, 'found')));
    const { id, events } = JSON.parse(readFileSync(file, 'utf8'));

    const again = await relist(['reproduce', file, '--json']);

    expect(file).toBe(join(cwd, 'found', `${id}.json`));
    expect(events.length).toBeLessThanOrEqual(4);
    expect(readFileSync(join(cwd, 'ci/junit.xml'), 'utf8')).toContain('<failure type="missed-reconcile"');
    expect([again.code, JSON.parse(again.stdout).divergences[0].id]).toEqual([1, id]);
    expect((await relist(['reproduce', file, ...ingress('fixed')])).code).toBe(0);
  });

  test("it finds a user's module again after both have moved", async () => {
    const [before, after] = ['before', 'moved @ here'].map((name) => join(scratchFolder(), name)) as [string, string];
    mkdirSync(before);
    cpSync(join(EXAMPLES, 'missing-watch.ts'), join(before, 'machines.ts'));
    await relist(['replay', MACHINES, '--reconciler', 'machines.ts@faulty', '--out', 'test/found'], { cwd: before });
    renameSync(before, after);

    const { code, stdout } = await relist([
      'reproduce',
      join(after, 'test/found', ...readdirSync(join(after, 'test/found'))),
    ]);

    expect(stdout).toContain('error[missed-reconcile/no-watch]');
    expect(code).toBe(1);
  });

  test('a file that is not a reproduction is refused by name', async () => {
    const { code, stderr } = await relist(['reproduce', MACHINES]);

    expect(stderr).toMatch(/missing-watch.yaml: .*reproduction/);
    expect(code).toBe(2);
  });
});

describe('compare', () => {
  test('it tells which version traded one miss for another, and which fixed that', async () => {
    const versions = ['no-backend-watch', 'early-return', 'fixed'].flatMap(ingress);
    const { code, stdout } = await relist(['compare', FOREIGN_CLASS, ...versions, '--trials', '10']);

    expect(stdout).toMatch(
      /@early-return has 1 error\n +fixed \| missed-reconcile\/not-mapped.*\nintroduced \| missed-reconcile\/early-return/,
    );
    expect(stdout).toMatch(/@fixed has no divergence\n +fixed \| missed-reconcile\/early-return/);
    expect(code).toBe(0);
  });

  test('it exits 1 when the last version has an error that the first lacks', async () => {
    const versions = ['fixed', 'linkerd-leak'].flatMap((version) => ['--reconciler', `flagger-services@${version}`]);
    const { code, stdout } = await relist([
      'compare',
      exampleLog('flagger-linkerd.audit.jsonl'),
      ...versions,
      '--trials',
      '5',
      '--upgrade',
      '--json',
    ]);
    const { introduced, changes, upgrades }: Comparison = JSON.parse(stdout);

    expect(introduced).toMatchObject([{ version: expect.stringContaining('linkerd-leak') }]);
    expect(changes.filter(({ path }) => /4143|4191/.test(path))).toHaveLength(6);
    expect(upgrades).toHaveLength(2);
    expect(code).toBe(1);
  });

  test('one version is not enough', async () => {
    expect(await relist(['compare', FOREIGN_CLASS, ...ingress('fixed')])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('at least twice'),
    });
  });
});

test("reconcilers lists the built-in models and a folder's modules, broken ones included", async () => {
  const folder = scratchFolder();
  cpSync(join(EXAMPLES, 'missing-watch.ts'), join(folder, 'machines.ts'));
  writeFileSync(join(folder, 'broken.ts'), 'export default {');

  const { code, stdout } = await relist(['reconcilers', '--reconcilers', folder]);

  expect(stdout).toMatch(
    /tailscale-ingress\n.*not the real program.\n +versions \| no-backend-watch, early-return, early-break, fixed/,
  );
  expect(stdout).toMatch(/^missing-watch\n/m);
  expect(stdout).toMatch(/^broken\n(.*\n)? +error \| /m);
  expect(code).toBe(0);
});
