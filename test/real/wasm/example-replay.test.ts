// The Go example, unchanged, through the whole engine.
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exampleLog, relist, root } from '../../support/cli.js';
import { startServer } from '../../support/server.js';
import { finished, PATIENT } from '../../support/service.js';
import { BUILD_MS, built } from './support.js';

const FOLDER = 'examples/go-operator';
const LOG = exampleLog('ingress-foreign-class.audit.jsonl');
const LONG_MS = 300_000;

let folder: string;
const version = (name: string) => ['--reconciler', `${join(folder, 'wasm.mjs')}@${name}`];

beforeAll(async () => {
  folder = await built(FOLDER);
  copyFileSync(join(root, FOLDER, 'wasm.mjs'), join(folder, 'wasm.mjs'));
}, BUILD_MS);
afterAll(() => rmSync(folder, { recursive: true }));

async function reportOf(...words: string[]) {
  const { stdout, stderr } = await relist([...words, '--json']);
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

test(
  "the early return is found with its blocker and the handler's line, alike on one thread and two, and reproduces",
  async () => {
    const replayOn = (threads: string) =>
      reportOf('replay', LOG, ...version('early-return'), '--trials', '12', '--seed', '3', '--threads', threads);
    const [one, two] = [await replayOn('1'), await replayOn('2')];

    expect(one.divergences).toMatchObject([
      {
        kind: 'missed-reconcile',
        cause: 'early-return',
        subjects: [{ name: 'ingress-tailscale-1' }, { name: 'ingress-tailscale-2' }],
        trigger: { line: 342 },
        blockers: [{ name: 'ingress-nginx' }],
        orderings: { affected: 6, tried: 6 },
        minimal: true,
        reproduction: { events: { length: 3 } },
      },
    ]);
    const { location, reproduction, id } = one.divergences[0];
    const source = readFileSync(join(root, FOLDER, location.file), 'utf8').split('\n');
    expect(source[location.line - 1]).toMatch(/\.List\(/);
    expect({ ...two, timing: undefined }).toEqual({ ...one, timing: undefined });

    const file = join(folder, 'reproduction.json');
    writeFileSync(file, JSON.stringify(reproduction));
    expect(await reportOf('reproduce', file, ...version('early-return'))).toMatchObject({ divergences: [{ id }] });
  },
  LONG_MS,
);

test(
  'without its flag it is clean, under every perturbation',
  async () => {
    const { verdict, divergences, coverage } = await reportOf('replay', LOG, ...version('fixed'), '--trials', '30');

    expect({ verdict, divergences }).toEqual({ verdict: 'clean', divergences: [] });
    expect(coverage.reconciles).toBeGreaterThan(0);
    expect(Object.values<{ tried: number }>(coverage.faults).map(({ tried }) => tried > 0)).toEqual(
      Array(7).fill(true),
    );
  },
  LONG_MS,
);

test(
  'a comparison shows the fix, and rehearses the upgrade and its rollback',
  async () => {
    const versions = [...version('early-return'), ...version('fixed')];
    const comparison = await reportOf('compare', LOG, ...versions, '--upgrade', '--perturb', 'none');

    expect(comparison).toMatchObject({
      regressed: false,
      versions: [{ verdict: 'diverged' }, { verdict: 'clean' }],
      upgrades: [
        { from: 'early-return', to: 'fixed', refused: [], failures: [] },
        { from: 'fixed', to: 'early-return', refused: [], failures: [] },
      ],
    });
  },
  LONG_MS,
);

test(
  'the service runs it on request and from a schedule',
  async () => {
    const server = await startServer({ args: ['--reconcilers', folder], env: PATIENT });
    try {
      const logId = await server.upload(LOG);
      const options = (name: string) => ({ logId, reconciler: `go-operator@${name}`, perturb: [] });
      const asked = await finished(server, await server.post('replays', options('early-return')));
      const nightly = { name: 'nightly', cron: '0 3 * * *', paused: true, replay: options('fixed') };
      const schedule = await server.post('schedules', nightly);
      const scheduled = await finished(server, await server.post(`schedules/${schedule.body.id}/run`));

      expect(asked.report.divergences).toMatchObject([
        { cause: 'early-return', location: { file: 'proxy/handlers.go' } },
      ]);
      expect(scheduled.report.verdict).toBe('clean');
    } finally {
      await server.stop();
    }
  },
  LONG_MS,
);
