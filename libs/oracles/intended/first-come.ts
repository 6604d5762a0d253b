import { overlaps } from '#kube';
import { canonical } from '../state/canonical.js';
import { diffCanonical, type Difference } from '../state/compare-states.js';
import type { FinalState } from '../final-state/final-state.js';

const MOST_PEERS = 30;

export const FIRST_COME = 'it goes to whichever key comes first';

/** Who gets which address is free. That two get the same one is not. */
export function isHandedOutTwice(difference: Difference, expected: FinalState, actual: FinalState): boolean {
  const { ref, path, after } = difference;
  if (after === undefined || path === '') return false;
  const schema = actual.seen.final.kindOf(ref)?.schema;
  const holders = ({ state }: FinalState): unknown[] =>
    [...state.refs.values()]
      .flatMap((peer) => (peer.kind === ref.kind && state.cluster.get(peer, peer)) || [])
      .slice(0, MOST_PEERS)
      .map((object) => canonical(object, state.aliases))
      .filter((object) => differThere({}, object));
  const differThere = (one: unknown, other: unknown): boolean =>
    diffCanonical(one, other, schema).some((field) => overlaps(field.path, path));
  const hasTwins = (objects: unknown[]): boolean =>
    objects.some((one, index) => objects.slice(0, index).some((other) => !differThere(one, other)));
  return hasTwins(holders(actual)) && !hasTwins(holders(expected));
}
