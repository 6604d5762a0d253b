import { groupKind, type KubeObject, type ObjectKey } from '#kube';
import type { ListOptions } from '../types.js';
import { addressesOf } from './addresses.js';
import { LayeredMap } from './layered-map.js';
import { Table, tableKey } from './table.js';
import { Tree } from './tree.js';

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
const GONE = '';
const EMPTY_TABLE = new Table({});

/** Immutable objects and their indexes. It applies no rules. Kinds are named by `groupKind`, objects by `objectId`. */
export class Store {
  size = 0;
  /** The CRD of each custom kind. Replaced, never changed. */
  definitions: ReadonlyMap<string, KubeObject> = new Map();
  private owner = {};

  constructor(
    private readonly tables = new Map<string, Table>(),
    /** The id that has each UID, or GONE. */
    private readonly uids = new LayeredMap<string>(),
    /** `<owner's UID> <dependent's id>` to that id. */
    private readonly dependents = new Tree<string>(),
    /** The id that holds each cluster IP and node port. */
    private readonly addresses = new LayeredMap<string>(),
    /** What the objects themselves do not tell, such as that a namespace was deleted. */
    readonly notes = new Tree<true>(),
  ) {}

  fork(): Store {
    this.owner = {};
    const { tables, uids, dependents, addresses, notes } = this;
    const fork = new Store(new Map(tables), uids.fork(), dependents.fork(), addresses.fork(), notes.fork());
    fork.size = this.size;
    fork.definitions = this.definitions;
    return fork;
  }

  kinds(): string[] {
    return [...this.tables.keys()].sort();
  }

  get(kind: string, key: ObjectKey): KubeObject | undefined {
    return this.tables.get(kind)?.get(tableKey(key));
  }

  byId(id: string): KubeObject | undefined {
    const slash = id.indexOf('/');
    return this.tables.get(id.slice(0, slash))?.get(id.slice(slash + 1));
  }

  list(kind: string, options: ListOptions): KubeObject[] {
    return (this.tables.get(kind) ?? EMPTY_TABLE).list(options);
  }

  /** Whether any object has or had this UID. */
  knowsUid(uid: string): boolean {
    return this.uids.get(uid) !== undefined;
  }

  wasDeleted(uid: string): boolean {
    return this.uids.get(uid) === GONE;
  }

  idOfUid(uid: string): string | undefined {
    return this.uids.get(uid) || undefined;
  }

  dependentIds(uid: string): string[] {
    return this.dependents.size === 0 ? [] : this.dependents.valuesUnder(`${uid} `);
  }

  holderOf(address: string): string | undefined {
    return this.addresses.get(address);
  }

  /** Puts `after` where `before` is, and returns their id. With `forget`, `before` never was: it is not deleted. */
  write(kind: string, before: KubeObject | undefined, after: KubeObject | undefined, forget = false): string {
    const key = tableKey((after ?? before)!.metadata);
    const id = `${kind}/${key}`;
    let table = this.tables.get(kind);
    if (table?.owner !== this.owner) this.tables.set(kind, (table = table?.fork(this.owner) ?? new Table(this.owner)));
    table.write(key, before, after);
    this.size += (after ? 1 : 0) - (before ? 1 : 0);

    const [was, is] = [before?.metadata, after?.metadata];
    if (was?.uid !== is?.uid) {
      if (was?.uid && this.uids.get(was.uid) === id) {
        if (is || forget) this.uids.delete(was.uid);
        else this.uids.set(was.uid, GONE);
      }
      if (is?.uid) this.uids.set(is.uid, id);
    }
    if (was?.ownerReferences !== is?.ownerReferences) {
      for (const { uid } of was?.ownerReferences ?? []) this.dependents.delete(`${uid} ${id}`);
      for (const { uid } of is?.ownerReferences ?? []) this.dependents.set(`${uid} ${id}`, id);
    }
    if (kind === 'Service' && before?.['spec'] !== after?.['spec']) this.moveAddresses(id, before, after);
    else if (kind === CRD) this.redefine(before, after);
    return id;
  }

  private moveAddresses(id: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    const [had, has] = [addressesOf(before), addressesOf(after)];
    for (const address of had) {
      if (!has.includes(address) && this.addresses.get(address) === id) this.addresses.delete(address);
    }
    for (const address of has) if (!had.includes(address)) this.addresses.set(address, id);
  }

  private redefine(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const definitions = new Map(this.definitions);
    if (before) definitions.delete(definedKind(before));
    if (after) definitions.set(definedKind(after), after);
    this.definitions = definitions;
  }
}

export function definedKind({ spec }: KubeObject): string {
  return groupKind({ apiVersion: `${spec?.group}/v1`, kind: String(spec?.names?.kind) });
}
