import { ONE_PASS, timeReplay, type Timed } from './command.js';
import { buriedLog, ingressesLog } from './workloads.js';

const SEEDS = 10;
const FIXED = ['--reconciler', 'tailscale-ingress@fixed'];
const FAULTY = ['--reconciler', 'tailscale-ingress@early-return'];

const cost = ({ seconds, peakMib }: Timed): string => `${seconds.toFixed(1)} s, ${peakMib.toFixed(0)} MiB`;
const times = (ours: number, theirs: number): string => (ours / theirs).toFixed(2);

export async function benchScale(): Promise<string> {
  return [...(await againstOnePass(1000)), ...(await againstOnePass(5000)), ...(await growth()), await buried()].join(
    '\n',
  );
}

async function againstOnePass(ingresses: number): Promise<string[]> {
  const log = ingressesLog(ingresses);
  const pass = await timeReplay(log, ONE_PASS);
  const [fixed, faulty] = [await timeReplay(log, FIXED), await timeReplay(log, FAULTY)];
  const found = faulty.report.divergences.map(
    ({ cause, subjects, reproduction }) => `${cause} of ${subjects.length} in ${reproduction.events.length} events`,
  );
  return [
    `${ingresses.toLocaleString('en-US')} Ingresses`,
    `  one pass: ${cost(pass)}`,
    `  a default replay of @fixed: ${cost(fixed)}; ${times(fixed.seconds, pass.seconds)} passes; ${fixed.report.verdict}`,
    `  of @early-return: ${cost(faulty)}; ${times(faulty.seconds, pass.seconds)} passes; ${found.join(', ')}`,
  ];
}

async function growth(): Promise<string[]> {
  const lines = ['Default replays of @early-return'];
  let previous: Timed | undefined;
  for (const ingresses of [500, 5000, 50_000]) {
    const timed = await timeReplay(ingressesLog(ingresses), FAULTY);
    const ratios = previous
      ? `; ${times(timed.seconds, previous.seconds)} times the time, ${times(timed.peakMib, previous.peakMib)} times the memory`
      : '';
    lines.push(
      `  ${ingresses.toLocaleString('en-US')} Ingresses: ${cost(timed)}; ${timed.report.divergences[0]?.cause}${ratios}`,
    );
    previous = timed;
  }
  return lines;
}

async function buried(): Promise<string> {
  let found = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const options = ['--reconciler', 'examples/reconcilers/fallible-handler.ts@faulty', '--seed', String(seed)];
    const { report } = await timeReplay(buriedLog(1000), options);
    if (report.divergences.some(({ cause }) => cause === 'swallowed-error')) found++;
  }
  return `Two events that need a failed call, amid 1,000 healthy objects: found on ${found} of ${SEEDS} seeds`;
}
