import { join } from 'node:path';
import { jest } from '@jest/globals';
import { compare, parseInvariants, parseReproduction, reproduce } from '#replay';
import { root } from '../support/cli.js';
import {
  historyOf,
  mirror,
  mirrorProgram,
  moduleOf,
  namesOf,
  replayProgram,
  source,
  SLOW_MACHINE_MS,
  sourceChanges,
} from '../programs/support.js';

jest.setTimeout(SLOW_MACHINE_MS);

describe('a sound program', () => {
  test.concurrent(
    'is clean under every perturbation, despite a Lease, times, a password, a process id and a hashed version',
    async () => {
      const report = await replayProgram(mirrorProgram(['--noisy', '--leader-elect']), sourceChanges, {
        trials: undefined,
      });

      expect(report).toMatchObject({ verdict: 'clean', divergences: [], trials: 8, events: { replayed: 3 } });
      expect(report.output).toContain('copying colours for one');
      expect(report.notChecked.map(({ check }) => check).join()).toMatch(/timers.*webhooks/);
    },
  );

  test.concurrent(
    'is waited for by its metrics, which may want a token and the other protocol, while it works in silence',
    async () => {
      const report = await replayProgram(
        mirrorProgram(['--slow', '--secure-metrics'], {
          quietMs: 10,
          metricsUrl: 'https://127.0.0.1:{port:metrics}/metrics',
        }),
      );

      expect(report).toMatchObject({ divergences: [], warnings: [] });
    },
  );

  test.concurrent('is not accused when quiet was mistaken for being idle', async () => {
    expect((await replayProgram(mirrorProgram(['--slow'], { metricsUrl: undefined }))).divergences).toEqual([]);
  });

  test.concurrent('is inconclusive on a log that gives it nothing to do', async () => {
    const report = await replayProgram(mirrorProgram(), sourceChanges, { namespace: ['elsewhere'] });

    expect(report.verdict).toBe('inconclusive');
  });
});

describe('a missed reconcile', () => {
  test.concurrent(
    'names the subject, the trigger and each blocker, and its reproduction shows it again until it is fixed',
    async () => {
      const report = await replayProgram(mirrorProgram(['--early-return']), [
        ['ADDED', mirror('foreign', { foreign: true })],
        ['ADDED', mirror('bystander', { source: 'other' })],
        ...sourceChanges,
      ]);

      expect(report.divergences).toHaveLength(1);
      const [miss] = report.divergences;
      expect(miss).toMatchObject({
        kind: 'missed-reconcile',
        cause: 'early-return',
        severity: 'error',
        trigger: { line: 5 },
        needs: [],
      });
      expect([namesOf(miss!.subjects), namesOf(miss!.blockers)]).toEqual([['one'], ['foreign']]);
      expect(miss!.changes).toContainEqual(
        expect.objectContaining({ path: 'data.grass', expected: 'green', actual: null }),
      );

      const reproduction = parseReproduction(JSON.stringify(miss!.reproduction));
      expect(reproduction.events.map(({ ref }) => ref.name)).not.toContain('bystander');
      expect(
        (await reproduce(reproduction, await moduleOf(mirrorProgram(['--early-return'])))).divergences,
      ).toMatchObject([{ id: miss!.id }]);
      expect((await reproduce(reproduction, await moduleOf(mirrorProgram()))).verdict).toBe('clean');
    },
  );

  test.concurrent('is found although a later event mends it', async () => {
    const report = await replayProgram(mirrorProgram(['--no-watch'], { metricsUrl: undefined }), [
      ...sourceChanges,
      ['MODIFIED', mirror('one', { source: 'colours', touched: true })],
    ]);

    expect(report.divergences).toMatchObject([
      { cause: 'no-watch', trigger: { line: 3 }, occurrences: [{ staleUntil: expect.any(String) }] },
    ]);
  });

  test('is found although a heartbeat keeps the program from ever being quiet for long', async () => {
    const report = await replayProgram(mirrorProgram(['--not-mapped', '--heartbeat']));

    expect(report.divergences).toMatchObject([{ cause: 'not-mapped', trigger: { line: 3 } }]);
  });

  test.concurrent(
    "is found although a process leaves its mark in a ConfigMap's lock and in kopf's peering",
    async () => {
      const manifests = [join(root, 'test/fixtures/programs/peering.yaml')];
      const report = await replayProgram(
        mirrorProgram(['--not-mapped', '--configmap-lock', '--peering'], { manifests }),
      );

      expect(report.divergences).toMatchObject([{ cause: 'not-mapped', trigger: { line: 3 } }]);
    },
  );

  test.concurrent('is only a warning when the program has timers that may mend it', async () => {
    const report = await replayProgram(mirrorProgram(['--not-mapped', '--timers']));

    expect(report).toMatchObject({ verdict: 'clean', divergences: [{ cause: 'not-mapped', severity: 'warning' }] });
  });

  test.concurrent('is put down to a swallowed error when it needs a failed write', async () => {
    const report = await replayProgram(mirrorProgram(['--swallow-errors']), sourceChanges.slice(0, 2), {
      trials: 4,
      perturb: ['api-error'],
    });

    expect(report.divergences).toMatchObject([{ cause: 'swallowed-error', severity: 'error', needs: ['api-error'] }]);
  });
});

test.concurrent.each([
  ['--bad-key', { kind: 'rejected-write', cause: 'data', subjects: [{ name: 'one' }] }],
  ['--start-once', { kind: 'crash', summary: expect.stringContaining('when it is restarted') }],
  ['--loop', { kind: 'hot-loop', subjects: [{ name: 'one' }], changes: [{ path: 'data.count' }] }],
  ['--never-forget', { kind: 'history-dependent', changes: [{ path: 'data.sky', expected: null, actual: 'blue' }] }],
])('a program run with %s is reported as %j', async (flag, divergence) => {
  expect(await replayProgram(mirrorProgram([flag]))).toMatchObject({ verdict: 'diverged', divergences: [divergence] });
});

test.concurrent('a program that dies of an event has crashed', async () => {
  const report = await replayProgram(mirrorProgram(['--crash']), [
    ['ADDED', source({})],
    ['ADDED', mirror('one', { source: 'absent' })],
  ]);

  expect(report.divergences).toMatchObject([
    { kind: 'crash', trigger: { line: 2 }, summary: expect.stringContaining('TypeError') },
  ]);
});

test.concurrent('a finalizer that is never taken off is a stuck deletion', async () => {
  const report = await replayProgram(mirrorProgram(['--keep-finalizer']), [
    ...sourceChanges.slice(0, 2),
    ['DELETED', mirror('one', { source: 'colours' })],
  ]);

  expect(report.divergences).toMatchObject([
    { kind: 'stuck-deletion', severity: 'error', subjects: [{ name: 'one' }] },
  ]);
});

test.concurrent('stated invariants are checked when it is idle', async () => {
  const invariants = parseInvariants(`
    - name: no-blue-copy
      for: { apiVersion: v1, kind: ConfigMap }
      expression: input != null || !has(object.data.sky)`);
  const report = await replayProgram(mirrorProgram(), sourceChanges, { invariants });

  expect(report.divergences).toMatchObject([
    { kind: 'invariant', cause: 'no-blue-copy', subjects: [{ name: 'one-copy' }] },
  ]);
});

test.concurrent('a comparison shows what a version introduced, and how its final state differs', async () => {
  const modules = [await moduleOf(mirrorProgram()), await moduleOf(mirrorProgram(['--not-mapped']))];
  const comparison = await compare(await historyOf(sourceChanges), modules, { trials: 1, upgrade: true });

  expect(comparison).toMatchObject({ regressed: true, introduced: [{ version: '--not-mapped' }], fixed: [] });
  expect(comparison.changes.map(({ path }) => path).sort()).toEqual(['data.grass', 'data.sky']);
  expect(comparison.upgrades).toMatchObject([{ from: 'sound', refused: [], deleted: [] }, { to: 'sound' }]);
});
