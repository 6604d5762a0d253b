export interface TimeRange {
  from: string;
  to: string;
}

const SILENCE_MS = 60_000;
const MAX_RANGES = 200;

const gapMs = (earlier: TimeRange, later: TimeRange): number => Date.parse(later.from) - Date.parse(earlier.to);

/** Adds to a sorted list of the stretches in which records came at least once a minute. */
export function cover(ranges: TimeRange[], from: string, to: string): void {
  const last = ranges.at(-1);
  if (last && from >= last.from && to <= last.to) return;
  if (last && from >= last.to && from.slice(0, 16) === last.to.slice(0, 16)) {
    last.to = to;
    return;
  }
  const place = ranges.findLastIndex((range) => range.from <= from) + 1;
  ranges.splice(place, 0, { from, to });
  while (ranges[place + 1] && gapMs(ranges[place]!, ranges[place + 1]!) <= SILENCE_MS) join(ranges, place);
  if (place > 0 && gapMs(ranges[place - 1]!, ranges[place]!) <= SILENCE_MS) join(ranges, place - 1);
  if (ranges.length <= MAX_RANGES) return;
  const gaps = ranges.slice(1).map((range, index) => gapMs(ranges[index]!, range));
  join(ranges, gaps.indexOf(Math.min(...gaps)));
}

function join(ranges: TimeRange[], index: number): void {
  const [next] = ranges.splice(index + 1, 1);
  if (next!.to > ranges[index]!.to) ranges[index]!.to = next!.to;
}

export function silencesOf(ranges: TimeRange[]): TimeRange[] {
  return ranges.slice(1).map((range, index) => ({ from: ranges[index]!.to, to: range.from }));
}
