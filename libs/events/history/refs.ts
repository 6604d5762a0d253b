import { builtinKind, builtinKindOfResource, groupKind, groupOf, refId } from '#kube';
import { withoutCore } from '../formats/request-path.js';
import { guessKind, pluralOf } from '../kind-names.js';
import type { HeadList, RecordHead } from '../record.js';
import type { PlacedObject } from './entry.js';

/** Works out which object each record is about, from all that the log says of its kind. */
export class RefResolver {
  /** The `groupKind`s that were guessed from a plural. */
  readonly guessed = new Set<string>();
  /** Those of manifests without a namespace, which were guessed to be cluster-scoped. */
  readonly unscoped = new Set<string>();
  readonly replicasPaths = new Map<string, string | undefined>();
  /** The plural and the short names that a custom kind's definition gives it. */
  readonly otherNames = new Map<string, string[]>();
  private readonly kindOfPlural = new Map<string, string>();
  private readonly namespaced = new Map<string, boolean>();
  /** Where no manifest states a namespace, leaving one out says nothing about a kind's scope. */
  private readonly statesNamespaces: boolean = false;
  private readonly refs = new Map<string, PlacedObject>();

  constructor(private readonly heads: HeadList) {
    const lastOfKind = new Map<string, RecordHead>();
    for (const head of heads) {
      const { apiVersion, kind, plural, namespace, source } = head;
      if (source === 'manifests' && namespace) this.statesNamespaces = true;
      if (!kind || saysTheSame(head, lastOfKind.get(kind))) continue;
      lastOfKind.set(kind, head);
      const resource = `${groupOf(apiVersion)}/${plural ?? pluralOf(kind)}`;
      if (!this.kindOfPlural.has(resource)) this.kindOfPlural.set(resource, kind);
      if (namespace || source !== 'manifests') this.namespaced.set(groupKind({ apiVersion, kind }), !!namespace);
    }
    for (const { defines } of heads) {
      if (!defines) continue;
      this.kindOfPlural.set(`${defines.group}/${defines.plural}`, defines.kind);
      this.namespaced.set(`${defines.kind}.${defines.group}`, defines.namespaced);
      this.otherNames.set(`${defines.kind}.${defines.group}`, [defines.plural, ...(defines.shortNames ?? [])]);
      this.replicasPaths.set(`${defines.kind}.${defines.group}`, defines.replicasPath);
    }
  }

  /** Records of one object share the result, which keeps a long log small. */
  resolve(head: RecordHead): PlacedObject {
    const { name, plural } = head;
    // Version 0.1.0 stored the group `core` as it was logged.
    const apiVersion = withoutCore(head.apiVersion);
    const type = { apiVersion, kind: head.kind ?? this.kindOf({ apiVersion, plural }) };
    let isNamespaced = builtinKind(type)?.namespaced ?? this.namespaced.get(groupKind(type));
    if (isNamespaced === undefined && head.source === 'manifests') {
      isNamespaced = !this.statesNamespaces && !/^Cluster[A-Z]|Class$/.test(type.kind);
      if (!isNamespaced) this.unscoped.add(groupKind(type));
    }
    const fallback = isNamespaced && head.operation !== 'delete-collection' ? 'default' : undefined;
    const namespace = isNamespaced === false ? undefined : (head.namespace ?? fallback);
    const { kind } = type;
    const ref = namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
    const id = refId(ref);
    const known = this.refs.get(id);
    if (known?.ref.apiVersion === apiVersion) return known;
    const object: PlacedObject = { ref, id, heads: this.heads };
    this.refs.set(id, object);
    return object;
  }

  kindOf({ apiVersion, plural = 'unknowns' }: Pick<RecordHead, 'apiVersion' | 'plural'>): string {
    const resource = `${groupOf(apiVersion)}/${plural}`;
    let kind = this.kindOfPlural.get(resource);
    if (kind) return kind;
    kind = builtinKindOfResource(groupOf(apiVersion), plural)?.kind;
    if (!kind) this.guessed.add(groupKind({ apiVersion, kind: (kind = guessKind(plural)) }));
    this.kindOfPlural.set(resource, kind);
    return kind;
  }
}

function saysTheSame(head: RecordHead, last: RecordHead | undefined): boolean {
  const isAlike = head.apiVersion === last?.apiVersion && head.plural === last.plural && head.source === last.source;
  return isAlike && !head.namespace === !last.namespace;
}
