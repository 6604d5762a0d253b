import fc from 'fast-check';
import { historyOfText } from '#events';
import { loadReconciler, replay } from '#replay';
import { formatReport } from '#reporting';
import { histories } from './histories.js';

// For a longer search: HISTORIES=500 HISTORY_SEED=2 npm run jest -- random-histories
const amount = Number(process.env.HISTORIES ?? 6);
const seed = Number(process.env.HISTORY_SEED ?? 1);

test.each(Object.entries(histories))(
  '%s@fixed has no error when parents, inputs and neighbours come, change and go',
  async (name, arbitrary) => {
    const module = await loadReconciler(`${name}@fixed`, {});
    for (const [index, log] of fc.sample(arbitrary, { seed, numRuns: amount }).entries()) {
      const history = await historyOfText(log, 'history.jsonl');
      const report = await replay(
        history,
        module,
        { trials: 25, seed: index, whatIf: index % 4 === 0 },
        { threads: 1 },
      );
      if (report.divergences.some(({ severity }) => severity === 'error')) {
        throw new Error(`${formatReport(report)}\nhistory.jsonl:\n${log}`);
      }
      expect(report.events.replayed).toBeGreaterThan(0);
    }
  },
  amount * 60_000,
);

test('tailscale-ingress@fixed keeps no proxy for a port that is gone, while another backend is missing', async () => {
  const metadata = { namespace: 'shop', name: 'web' };
  const web = (name: string) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { ports: [{ name, port: 80 }] },
  });
  const backend = (name: string) => ({ service: { name, port: { name: 'http' } } });
  const rules = [{ http: { paths: [{ path: '/api', pathType: 'Prefix', backend: backend('api') }] } }];
  const spec = { ingressClassName: 'tailscale', defaultBackend: backend('web'), rules };
  const events = [web('http'), { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata, spec }, web('other')];
  const history = await historyOfText(events.map((event) => JSON.stringify(event)).join('\n'), 'history.jsonl');

  const report = await replay(history, await loadReconciler('tailscale-ingress@fixed', {}), { perturb: [] });

  expect(report).toMatchObject({ verdict: 'clean', divergences: [] });
});
