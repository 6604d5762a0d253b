import type { HistoryEvent } from '#events';
import { groupKind, idOf, refId, type KubeObject } from '#kube';
import type { InvariantContext } from '#sdk';

/** What one evaluation of a rule read. */
export interface Reads {
  /** Objects' ids, and the scopes of Lists. */
  keys: Set<string>;
  kinds: Set<string>;
  /** The event that each object comes from. */
  got: HistoryEvent[];
  listed: HistoryEvent[];
  /** What it looked for and found no sign of, in a namespace that is older than the log. */
  neverShown: string[];
}

/** A kind in one namespace, or in all. */
function scopeOf(kind: string, namespace: string | undefined): string {
  return `${kind} in ${namespace || 'any namespace'}`;
}

/** The objects as the events so far leave them. */
export class RecordedState {
  private readonly latest = new Map<string, HistoryEvent>();
  private readonly scopes = new Map<string, Map<string, HistoryEvent>>();
  /** Ids and scopes that the log shows at some time, and the namespaces whose making it shows. */
  private readonly shown = new Set<string>();
  private readonly newNamespaces = new Set<string>();

  constructor(allEvents: readonly HistoryEvent[]) {
    for (const event of allEvents) {
      for (const key of RecordedState.keysOf(event)) this.shown.add(key);
      if (event.action === 'create' && groupKind(event.ref) === 'Namespace') this.newNamespaces.add(event.ref.name);
    }
  }

  /** The `Reads.keys` that an event outdates. */
  static keysOf({ ref }: HistoryEvent): [id: string, ...scopes: string[]] {
    return [refId(ref), scopeOf(groupKind(ref), ref.namespace), scopeOf(groupKind(ref), undefined)];
  }

  apply(event: HistoryEvent): void {
    const [id, ...scopes] = RecordedState.keysOf(event);
    const tables = scopes.map((scope) => {
      const table = this.scopes.get(scope) ?? new Map<string, HistoryEvent>();
      this.scopes.set(scope, table);
      return table;
    });
    for (const table of [this.latest, ...tables]) {
      if (event.gone) table.delete(id);
      else table.set(id, event);
    }
  }

  eventOf(id: string): HistoryEvent | undefined {
    return this.latest.get(id);
  }

  reader(reads: Reads): InvariantContext['cluster'] {
    const note = (kind: string, key: string, namespace = ''): void => {
      reads.kinds.add(kind);
      reads.keys.add(key);
      if (!this.shown.has(key) && !this.newNamespaces.has(namespace)) reads.neverShown.push(key);
    };
    return {
      get: (apiVersion, kind, namespace, name) => {
        const id = idOf({ apiVersion, kind }, { namespace: namespace || undefined, name });
        note(groupKind({ apiVersion, kind }), id, namespace);
        const event = this.latest.get(id);
        if (event) reads.got.push(event);
        return event?.after ?? null;
      },
      list: (apiVersion, kind, namespace): KubeObject[] => {
        const scope = scopeOf(groupKind({ apiVersion, kind }), namespace);
        note(groupKind({ apiVersion, kind }), scope, namespace);
        const items = [...(this.scopes.get(scope) ?? [])].sort(([a], [b]) => (a < b ? -1 : 1));
        const events = items.map(([, event]) => event);
        reads.listed = reads.listed.concat(events);
        return events.flatMap(({ after }) => after ?? []);
      },
    };
  }
}
