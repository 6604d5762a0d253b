import type { Coverage } from '../replay/report.js';

/** What a verdict rests on, a few words a line. For the terminal and the pages alike. */
export function coverageLines({ reconciles, writes, invariants, faults, slices, log }: Coverage): string[] {
  const amount = (number: number, noun: string): string =>
    `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`;
  const written = Object.entries(writes).map(([kind, count]) => `${kind} (${count.toLocaleString('en-US')})`);
  const ran = reconciles === null ? 'unseen reconciles' : amount(reconciles, 'reconcile');
  const rules = Object.entries(invariants).map(([name, objects]) => `${name} on ${amount(objects, 'object')}`);
  const points = Object.entries(faults).flatMap(([name, { points, tried }]) =>
    points > 0 ? `${name} ${tried}/${points}` : [],
  );
  const span = log?.from && log.to ? `, from ${log.from} to ${log.to}` : '';
  const writing = written.length > 0 ? `writes to ${written.join(', ')}` : 'no write';
  return [
    ...(log
      ? [`for ${log.sought.join(', ') || 'nothing'}${span}`, writing]
      : [`${ran} in the baseline, with ${writing}`]),
    ...(rules.length > 0 ? [`invariants: ${rules.join(', ')}`] : []),
    ...(slices
      ? [`${amount(slices.slices, 'slice')} in ${amount(slices.shapes, 'shape')}, of which ${slices.tried} had faults`]
      : []),
    ...(points.length > 0 ? [`points tried: ${points.join(', ')}`] : []),
  ];
}
