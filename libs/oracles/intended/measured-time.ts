// A reconciler that is held up gets to its work late, and a meter that it keeps rightly shows that.
import { refId } from '#kube';
import { seesInside } from '../oracle.js';
import { Probe } from '../probe.js';
import { startOfReconcile } from '../steps.js';
import { isStatus } from './conventions.js';
import { perhaps, type Excuse } from './excuse.js';

const LATER_MS = 120_000;

/** Time passed while it was busy or down, and the baseline's reconcile that wrote the number would have written another, had it run a little later. */
export const measuredTime: Excuse = async (difference, { kind, expected, actual }) => {
  const { key, path, before, after } = difference;
  const { trial } = expected;
  const write = expected.lastWrite(difference);
  const isNumber = typeof before === 'number' && typeof after === 'number' && isStatus(path);
  if (kind !== 'fault-dependent' || actual.seen.early.size === 0) return undefined;
  if (!isNumber || !write?.by?.readClock || !seesInside(trial)) return undefined;
  const start = startOfReconcile(write, trial);
  if (!start) return undefined;
  const writtenAt = async (atMs: number): Promise<unknown> => {
    const { differences } = await Probe.run(trial, start.at, { key, edits: start.edits, atMs });
    return differences.find((field) => refId(field.ref) === write.id && field.path === path)?.before;
  };
  const [then, later] = [await writtenAt(write.by.startedMs), await writtenAt(write.by.startedMs + LATER_MS)];
  return then === before && typeof later === 'number' && later !== before ? perhaps('it measures time') : undefined;
};
