import { measureLargeReplay, type LargeReplayFigures } from './module-figures.js';

export function benchScale(): string {
  const small = measureLargeReplay(1000);
  const large = measureLargeReplay(10_000);
  const line = ({ seconds, peakMib }: LargeReplayFigures): string =>
    `${seconds.toFixed(1)} s, ${peakMib.toFixed(0)} MiB`;
  return [
    'A baseline, with its from-scratch run and determinism check',
    `  1,000 Ingresses and Services: ${line(small)}`,
    `  10,000: ${line(large)}; ${(large.seconds / small.seconds).toFixed(1)} times the time, ${(large.peakMib / small.peakMib).toFixed(1)} times the memory`,
  ].join('\n');
}
