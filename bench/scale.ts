import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { loadReconciler, replay } from '#replay';
import { largeHistory } from './workloads.js';

interface Figures {
  seconds: number;
  peakMib: number;
}

const self = fileURLToPath(import.meta.url);

async function measure(ingresses: number): Promise<Figures> {
  const report = await replay(
    await largeHistory(ingresses),
    await loadReconciler('tailscale-ingress@fixed'),
    { perturb: [] },
    { threads: 1 },
  );
  if (report.verdict !== 'clean') throw new Error(`The benchmark's replay is ${report.verdict}.`);
  return { seconds: report.timing.totalMs / 1000, peakMib: process.resourceUsage().maxRSS / 1024 };
}

/** Each size gets a process of its own, so that its peak memory is its own. */
export function benchScale(): string {
  const [small, large] = [1000, 10_000].map(
    (size) => JSON.parse(execFileSync(process.execPath, [self, String(size)], { encoding: 'utf8' })) as Figures,
  ) as [Figures, Figures];
  const line = ({ seconds, peakMib }: Figures): string => `${seconds.toFixed(1)} s, ${peakMib.toFixed(0)} MiB`;
  return [
    'A calm replay, with its from-scratch run and determinism check',
    `  1,000 Ingresses and Services: ${line(small)}`,
    `  10,000: ${line(large)}; ${(large.seconds / small.seconds).toFixed(1)} times the time, ${(large.peakMib / small.peakMib).toFixed(1)} times the memory`,
  ].join('\n');
}

if (process.argv[1] === self) console.log(JSON.stringify(await measure(Number(process.argv[2]))));
