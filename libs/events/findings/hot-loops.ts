import { formatRef, type KubeObject } from '#kube';
import type { HistoryEvent } from '../history-event.js';
import { withChanges, withoutBookkeeping } from '../history/changes.js';
import { groupBy } from '../history/entry.js';
import { formatDuration } from '../time.js';
import { actorsOf, findingOf, roleOf, type Clue, type Detector, type Evidence, type Trouble } from './finding.js';

/** A run of writes to one object, with no longer pause than `pauseMs`, that is a loop if it passes the test. */
interface Pattern {
  pauseMs: number;
  minWrites: number;
  test(run: Clue[], sample: () => Promise<HistoryEvent[]>): Promise<boolean>;
}

const SAMPLE_SIZE = 60;
/** Whoever makes a smaller share of the writes only happened to edit the object during the loop. */
const MAIN_WRITER_SHARE = 0.2;
const TIMES = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?/g;
const CONTROL_PLANE = /^system:(kube-|node:|apiserver|serviceaccount:kube-system:)|^kube(let|-)/;

// A rollout also writes one object many times in a row, but each write takes it somewhere new.
const PATTERNS: Pattern[] = [
  // Back to the same few states, or nothing new but timestamps.
  {
    pauseMs: 4000,
    minWrites: 10,
    test: async (run, sample) => run[0]!.time !== undefined && goesInCircles(await sample(), true),
  },
  // Two writers undo each other, at any pace short of a resync.
  {
    pauseMs: 300_000,
    minWrites: 8,
    test: async (run, sample) => takesTurns(run) && goesInCircles(await sample(), false),
  },
  // Without times, only many returns to exactly the same states tell.
  { pauseMs: 4000, minWrites: 20, test: async (_run, sample) => goesInCircles(await sample(), false) },
  // Too many to be progress, as with a counter, or where the log has no bodies.
  { pauseMs: 1500, minWrites: 50, test: async (run) => run.every((entry) => entry.time && isOutsideRewrite(entry)) },
];

/** An object rewritten or fought over without pause. */
export const findHotLoops: Detector = async (evidence) => {
  const findings: Trouble[] = [];
  for (const entries of groupBy(writesIn(evidence.entries), ({ id }) => id).values()) {
    const finding = await loopIn(entries, evidence);
    if (finding) findings.push(finding);
  }
  return findings;
};

function* writesIn(entries: readonly Clue[]): Generator<Clue> {
  for (const entry of entries) if (entry.action !== 'exists' && !entry.refusal && entry.ref.name) yield entry;
}

async function loopIn(entries: Clue[], { load, select = (runs) => runs }: Evidence): Promise<Trouble | undefined> {
  let timesMs: number[] | undefined;
  for (const { pauseMs, minWrites, test } of PATTERNS) {
    if (entries.length < minWrites) continue;
    timesMs ??= entries.map(({ time = '' }) => Date.parse(time));
    for (const run of select(runsOf(entries, timesMs, pauseMs))) {
      let loaded: Promise<HistoryEvent[]> | undefined;
      const sample = (): Promise<HistoryEvent[]> => (loaded ??= load(run.slice(-SAMPLE_SIZE)));
      if (run.length < minWrites || !(await test(run, sample))) continue;
      if (!(await sample()).some(({ after }) => isLeaderLock(after))) return describe(run, await sample());
    }
  }
  return undefined;
}

function runsOf(entries: Clue[], timesMs: number[], pauseMs: number): Clue[][] {
  const runs: Clue[][] = [];
  let lastMs = NaN;
  entries.forEach((entry, index) => {
    const ms = timesMs[index]!;
    if (runs.length === 0 || ms - lastMs > pauseMs) runs.push([entry]);
    else runs.at(-1)!.push(entry);
    lastMs = ms;
  });
  return runs;
}

function takesTurns(run: Clue[]): boolean {
  return run.filter(({ actor }, index) => index > 0 && actor !== run[index - 1]!.actor).length >= run.length * 0.6;
}

function isOutsideRewrite({ actor = '', ref, record, bodiless }: Clue): boolean {
  if (bodiless && /leader|lock|election/.test(ref.name)) return false;
  return !CONTROL_PLANE.test(actor) && record.head.source !== 'manifests';
}

function goesInCircles(events: HistoryEvent[], ignoresTimes: boolean): boolean {
  if (events.some(({ bodiless }) => bodiless)) return false;
  const states = events.map(({ after, gone }) => {
    if (gone || !after) return '';
    const { metadata, ...rest } = withoutBookkeeping(after);
    const text = JSON.stringify({ ...rest, metadata: { ...metadata, uid: undefined, creationTimestamp: undefined } });
    return ignoresTimes ? text.replace(TIMES, '') : text;
  });
  return new Set(states).size <= Math.max(3, states.length / 4);
}

/** Older controllers renew their leadership in a ConfigMap or Endpoints every two seconds. */
function isLeaderLock(object: KubeObject | undefined): boolean {
  return object?.metadata.annotations?.['control-plane.alpha.kubernetes.io/leader'] !== undefined;
}

function describe(run: Clue[], sample: HistoryEvent[]): Trouble {
  const [first, last] = [run[0]!, run.at(-1)!];
  const span = first.time && last.time ? ` in ${formatDuration(Date.parse(last.time) - Date.parse(first.time))}` : '';
  const actors = actorsOf(run.slice(-SAMPLE_SIZE / 10))
    .slice(0, 3)
    .join(' and ');
  const paths = [...new Set(sample.slice(-4).flatMap((event) => withChanges(event).changes.map(({ path }) => path)))];
  const fields = paths.length > 0 ? `, changing ${paths.slice(0, 3).join(', ')}` : '';
  const summary = `${formatRef(first.ref)} was written ${run.length} times${span}${actors && ` by ${actors}`}${fields}.`;
  return { ...findingOf('hot-loop', summary, run), entries: run, signature: mainWriters(run.slice(-SAMPLE_SIZE)) };
}

function mainWriters(writes: Clue[]): string[] {
  const byRole = [...groupBy(writes, ({ actor }) => roleOf(actor))];
  const main = byRole.filter(([, own]) => own.length >= writes.length * MAIN_WRITER_SHARE);
  return main.map(([role]) => role).sort();
}
