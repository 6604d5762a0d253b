import type { Cluster } from '#cluster';
import {
  childPath,
  diff,
  idOf,
  isMap,
  refOf,
  type FieldDiff,
  type FieldSchema,
  type KubeObject,
  type ObjectRef,
} from '#kube';
import { differsOnlyInTime, objectOf, sameContent, type Driver, type Write } from '#trial';
import { shapeOf, type FieldChange } from '../finding.js';
import { Aliases, NO_ALIASES } from './aliases.js';
import { canonical, readable } from './canonical.js';

/** One side of a comparison: a cluster, and the objects in it that are of interest. */
export class State {
  private knownAliases: Aliases | undefined;
  private knownIds: Map<string, string> | undefined;

  constructor(
    readonly cluster: Cluster,
    /** By object id. */
    readonly refs: ReadonlyMap<string, ObjectRef>,
    /** Without a virtual clock, no two runs agree on a time. */
    readonly driver: Pick<Driver, 'abilities'>,
  ) {}

  get aliases(): Aliases {
    return (this.knownAliases ??= new Aliases(
      [...this.refs.values()].flatMap((ref) => this.cluster.get(ref, ref) ?? []),
    ));
  }

  /** The id that the object has in every run, whatever name it was given in this one. */
  stableId(ref: ObjectRef): string {
    return idOf(ref, {
      namespace: ref.namespace && this.aliases.hide(ref.namespace),
      name: this.aliases.hide(ref.name),
    });
  }

  realId(stableId: string): string {
    this.knownIds ??= new Map([...this.refs].map(([id, ref]) => [this.stableId(ref), id]));
    return this.knownIds.get(stableId) ?? stableId;
  }
}

/** `before` is the expected value and `after` the actual one, both canonical. */
export interface Difference extends FieldDiff {
  stableId: string;
  ref: ObjectRef;
  /** The value is random, and differs only in that this other object has a copy of it on the expected side alone. */
  missingFrom?: ObjectRef;
}

export function shapeOfDifference({ ref, path }: Difference): string {
  return shapeOf(ref.kind, path);
}

/** The same items in another order, in a list or in a text. */
export function isReordering({ reordered, before, after }: Difference): boolean {
  if (reordered) return true;
  if (typeof before !== 'string' || typeof after !== 'string') return false;
  const separator = /[,;\n]/.test(before) ? /[,;\n]/ : / /;
  const items = (text: string): string =>
    text
      .split(separator)
      .map((item) => item.trim())
      .sort()
      .join();
  return items(before) === items(after);
}

export function refsOf(writes: Iterable<Write>): Map<string, ObjectRef> {
  const refs = new Map<string, ObjectRef>();
  for (const write of writes) if (!refs.has(write.id)) refs.set(write.id, refOf(objectOf(write)));
  return refs;
}

/** How the objects of interest on either side differ. */
export function compareStates(expected: State, actual: State): Difference[] {
  const pairs = new Map<string, [KubeObject | undefined, KubeObject | undefined]>();
  const generated: ObjectRef[] = [];
  const consider = (ref: ObjectRef, evenIfSame = false): void => {
    const objects = [expected.cluster.get(ref, ref), actual.cluster.get(ref, ref)] as const;
    if (!evenIfSame && objects[0] && objects[1] && sameContent(objects[0], objects[1])) {
      if (objects[0].metadata.generateName) generated.push(ref);
      return;
    }
    for (const side of [0, 1] as const) {
      if (!objects[side]) continue;
      const stableId = (side === 0 ? expected : actual).stableId(ref);
      const pair = pairs.get(stableId) ?? [undefined, undefined];
      pair[side] = objects[side];
      pairs.set(stableId, pair);
    }
  };
  for (const ref of expected.refs.values()) consider(ref);
  for (const [id, ref] of actual.refs) if (!expected.refs.has(id)) consider(ref);
  if (pairs.size === 0) return [];

  // Each side needs aliases for the same objects, or a name would be hidden on one side alone.
  const both = new Map([...expected.refs, ...actual.refs]);
  if (both.size > expected.refs.size || both.size > actual.refs.size) {
    return compareStates(
      new State(expected.cluster, both, expected.driver),
      new State(actual.cluster, both, actual.driver),
    );
  }
  // Replicas are numbered by age, so one that has the same name on both sides may be the match of another.
  for (const ref of generated) if (expected.stableId(ref) !== actual.stableId(ref)) consider(ref, true);
  const hasRealClock = ![expected, actual].every(({ driver }) => driver.abilities.has('virtual-clock'));
  return [...pairs].flatMap(([stableId, [wanted, found]]) => {
    const ref = refOf((found ?? wanted)!);
    const fields = diffCanonical(
      wanted && canonical(wanted, expected.aliases),
      found && canonical(found, actual.aliases),
      actual.cluster.kindOf(ref)?.schema,
    );
    return fields
      .filter((field) => !(hasRealClock && differsOnlyInTime(field)))
      .map((field) => ({ ...field, stableId, ref }));
  });
}

/** How two versions of an object differ, leaving out what the server keeps for itself. */
export function fieldsChanged(
  before: KubeObject,
  after: KubeObject,
  schema: FieldSchema | undefined,
  aliases = NO_ALIASES,
): FieldDiff[] {
  return diffCanonical(canonical(before, aliases), canonical(after, aliases), schema);
}

/** Like `diff`, but a map that one side lacks is taken field by field, since empty equals absent. */
export function diffCanonical(before: unknown, after: unknown, schema: FieldSchema | undefined): FieldDiff[] {
  return diff(before, after, schema).flatMap(spread);
}

function spread(field: FieldDiff): FieldDiff[] {
  const { path, before, after } = field;
  const present = before ?? after;
  const isItem = path === '' || (path.endsWith(']') && !path.endsWith('"]'));
  if (isItem || (before !== undefined && after !== undefined) || !isMap(present)) return [field];
  return Object.entries(present).flatMap(([key, value]) =>
    spread({ path: childPath(path, key), before: before && value, after: after && value }),
  );
}

/** A difference as the report shows it. */
export function toChange({ ref, path, before, after }: Difference, expected: State, actual: State): FieldChange {
  const show = (text: string): string => expected.aliases.show(actual.aliases.show(text));
  // The name that a missing object would have been given is a matter of chance.
  if (path === '' && !after)
    return { object: { ...ref, name: expected.aliases.mask(ref.name) }, path, expected: 'present', actual: null };
  if (path === '') return { object: ref, path, expected: null, actual: 'present' };
  return { object: ref, path: show(path), expected: readable(before, show), actual: readable(after, show) };
}
