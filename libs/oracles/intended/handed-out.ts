// An id or a key that another service hands out is that service's to choose, as a UID is the API server's.
import type { FinalState } from '../final-state/final-state.js';
import { certainly, perhaps, type Excuse } from './excuse.js';

/** A shorter value, such as the id 2, could as well be a count of replicas. */
const TELLING_LENGTH = 3;
const REASON = 'another service hands it out';

export const handedOut: Excuse = ({ before, after }, { expected, actual }) => {
  const [ours, theirs] = [withoutGiven(after, actual), withoutGiven(before, expected)];
  if (!ours || !theirs || ours.rest !== theirs.rest) return undefined;
  return Math.min(ours.given.length, theirs.given.length) >= TELLING_LENGTH ? certainly(REASON) : perhaps(REASON);
};

/** The longest value that was handed out and is in this one, and the text around it. */
function withoutGiven(value: unknown, { seen }: FinalState): { given: string; rest: string } | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const text = String(value);
  const [given] = [...(seen.handedOut ?? [])]
    .filter((one) => one === text || (one.length >= TELLING_LENGTH && text.includes(one)))
    .sort((a, b) => b.length - a.length);
  return given === undefined ? undefined : { given, rest: text.replaceAll(given, '\0') };
}
