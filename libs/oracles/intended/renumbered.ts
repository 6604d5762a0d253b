// In a pool of numbered objects, which number each has depends on what came and went before.
import { equal, type KubeObject, type ObjectRef } from '#kube';
import type { FinalState } from '../final-state/final-state.js';
import { canonical } from '../state/canonical.js';
import { perhaps, type Excuse } from './excuse.js';

const NUMBER = /\d+$/;

/** Both sides have the same objects, but for those numbers. That is a bug only if the numbers matter. */
export const renumbered: Excuse = ({ ref }, { kind, expected, actual }) => {
  if (kind === 'order-dependent' || !NUMBER.test(ref.name)) return undefined;
  const [wanted, found] = [poolOf(ref, expected), poolOf(ref, actual)];
  const namesOf = (pool: KubeObject[]): string[] => pool.map(({ metadata }) => metadata.name);
  if (equal(namesOf(wanted), namesOf(found))) return undefined;
  return equal(contentsOf(wanted, expected), contentsOf(found, actual))
    ? perhaps('the same objects are there, under other numbers')
    : undefined;
};

/** Whether an object of that name, but for a higher number, is there too. */
export function hasHigherNumber(ref: ObjectRef, side: FinalState): boolean {
  const numberOf = (name: string): number => Number(NUMBER.exec(name)?.[0]);
  return poolOf(ref, side).some(({ metadata }) => numberOf(metadata.name) > numberOf(ref.name));
}

function poolOf(ref: ObjectRef, { seen }: FinalState): KubeObject[] {
  const stem = ref.name.replace(NUMBER, '');
  const neighbours = seen.final.list(ref, { namespace: ref.namespace });
  return neighbours.filter(({ metadata: { name } }) => NUMBER.test(name) && name.replace(NUMBER, '') === stem);
}

function contentsOf(pool: readonly KubeObject[], { state }: FinalState): string[] {
  const unnamed = pool.map((object) => ({ ...object, metadata: { ...object.metadata, name: '' } }));
  return unnamed.map((object) => JSON.stringify(canonical(object, state.aliases))).sort();
}
