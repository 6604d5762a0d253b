import { isWithin } from '#kube';
import { canonical } from '../canonical.js';
import { compareStates, diffCanonical, type Difference } from '../compare-states.js';
import { Variation, withoutNoise, type Run } from '../run.js';
import { shapeOf } from './suspect.js';

const MOST_PEERS = 30;

export const FIRST_COME = 'it goes to whichever key comes first';

/** The shapes of what is handed out first come, first served, and so has no one right value even from scratch. */
export async function firstComeShapes(scratch: Run, reversed: Run): Promise<Set<string>> {
  const shifted = await withoutNoise(
    compareStates(scratch.state, reversed.state),
    new Variation(scratch),
    new Variation(reversed),
  );
  return new Set(shifted.map(shapeOf));
}

/** Who gets which address is free. That two get the same one is not. */
export function isHandedOutTwice(difference: Difference, expected: Run, actual: Run): boolean {
  const { ref, path, after } = difference;
  if (after === undefined || path === '') return false;
  const schema = actual.world.cluster.kindOf(ref)?.schema;
  const holders = ({ state }: Run): unknown[] =>
    [...state.refs.values()]
      .flatMap((peer) => (peer.kind === ref.kind && state.cluster.get(peer, peer)) || [])
      .slice(0, MOST_PEERS)
      .map((object) => canonical(object, state.aliases))
      .filter((object) => differThere({}, object));
  const differThere = (one: unknown, other: unknown): boolean =>
    diffCanonical(one, other, schema).some((field) => isWithin(field.path, path) || isWithin(path, field.path));
  const hasTwins = (objects: unknown[]): boolean =>
    objects.some((one, index) => objects.slice(0, index).some((other) => !differThere(one, other)));
  return hasTwins(holders(actual)) && !hasTwins(holders(expected));
}
