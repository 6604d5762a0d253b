import type { HistoryEvent } from '#events';
import { groupKind, refId, type KubeObject, type ObjectRef } from '#kube';
import { completed, identityOf, isEventKind, isLock, withoutManagedFields } from '#trial';

export interface ScenarioOptions {
  /** Users and field managers of the recorded controller. */
  actors: readonly string[];
  from?: string;
  to?: string;
  namespace?: readonly string[];
}

/** What is replayed of a history: the writes of everyone but the recorded controller. */
export interface Scenario {
  /** Those that are `exists` and have no time come first, and are the state at the start. */
  events: HistoryEvent[];
  identities: KubeObject[];
  skipped: Record<string, number>;
  /** For each kind, the outside writes whose result the log lacks. */
  bodiless: Record<string, number>;
  /** The cluster as the log leaves it, the recorded controller's writes included, as `exists` events. */
  recorded: HistoryEvent[];
  /** The time of the window's last event, whoever made it. */
  endTime?: string;
  /** The ids of the objects that the recorded controller wrote. */
  recordedWrites: string[];
  /** What it made. */
  recordedCreations: { ref: ObjectRef; marks: string[] }[];
  isWindowEmpty: boolean;
}

/** Two objects that share one of these are the same child, whatever name each was given. */
export function creationMarks(id: string, object: KubeObject | undefined): string[] {
  const place = id.slice(0, id.lastIndexOf('/'));
  const { generateName, ownerReferences = [] } = object?.metadata ?? {};
  const owners = ownerReferences.map(({ kind, name }) => `${place} of ${kind} ${name}`);
  return [id, ...owners, ...(generateName ? [`${place}/${generateName}*`] : [])];
}

export function buildScenario(history: readonly HistoryEvent[], options: ScenarioOptions): Scenario {
  const scenario: Scenario = {
    events: [],
    identities: [],
    skipped: {},
    bodiless: {},
    recorded: [],
    recordedWrites: [],
    recordedCreations: [],
    isWindowEmpty: false,
  };
  const skip = (reason: string, count = 1): void => {
    if (count > 0) scenario.skipped[reason] = (scenario.skipped[reason] ?? 0) + count;
  };
  const { namespace } = options;
  const inScope = namespace
    ? history.filter(({ ref }) => !ref.namespace || namespace.includes(ref.namespace))
    : history;
  skip('other-namespace', history.length - inScope.length);
  const end = indexAfter(inScope, options.to, (atMs, limitMs) => atMs > limitMs) ?? inScope.length;
  const start = options.from
    ? Math.min(end, indexAfter(inScope, options.from, (atMs, limitMs) => atMs >= limitMs) ?? end)
    : 0;
  skip('outside-window', inScope.length - end + start);
  scenario.isWindowEmpty = !inScope.slice(start, end).some(({ time }) => time);

  const isOwn = ({ actor, manager }: HistoryEvent): boolean =>
    options.actors.some((name) => name === actor || name === manager);
  // An object whose last write before the window has no body starts the window in an unknown state.
  const unknown = new Map(
    inScope
      .slice(0, start)
      .filter(({ refusal }) => !refusal)
      .map((event) => [refId(event.ref), event]),
  );
  for (const event of unknown.values()) if (event.bodiless && !isOwn(event)) countBodiless(scenario, event);

  const window = [...finalState(inScope.slice(0, start)), ...inScope.slice(start, end)];
  const ownCreations = new Set(
    window.filter((event) => event.action === 'create' && event.bodiless && isOwn(event)).map(({ ref }) => refId(ref)),
  );
  const written = new Set<string>();
  for (const event of window) {
    const suppliedLater = event.action === 'exists' && event.time !== undefined;
    if (event.after && (suppliedLater || (event.action === 'create' && isOwn(event))))
      scenario.identities.push(identityOf(event.after));
    if (event.refusal) skip('refused');
    else if (
      event.action === 'exists' ? (suppliedLater && isOwn(event)) || ownCreations.has(refId(event.ref)) : isOwn(event)
    ) {
      skip('own-write');
      const { ref, action, after, bodiless } = event;
      // A leader's lock and Events are no part of the state that a controller keeps.
      if (isEventKind(groupKind(ref)) || isLock(groupKind(ref), after ?? event.before)) continue;
      if (!bodiless) written.add(refId(ref));
      if (action === 'create' || action === 'exists')
        scenario.recordedCreations.push({ ref, marks: creationMarks(refId(ref), after) });
    } else if (event.bodiless) {
      skip('bodiless');
      countBodiless(scenario, event);
    } else scenario.events.push(completed(event));
  }
  scenario.recorded = finalState(window).map(withoutManagedFields);
  scenario.endTime = window.findLast(({ time }) => time)?.time;
  scenario.recordedWrites = [...written];
  return scenario;
}

function countBodiless({ bodiless }: Scenario, { ref }: HistoryEvent): void {
  bodiless[groupKind(ref)] = (bodiless[groupKind(ref)] ?? 0) + 1;
}

function indexAfter(
  events: readonly HistoryEvent[],
  limit: string | undefined,
  isPast: (atMs: number, limitMs: number) => boolean,
): number | undefined {
  if (limit === undefined) return undefined;
  const limitMs = Date.parse(limit);
  const index = events.findIndex(({ time }) => time !== undefined && isPast(Date.parse(time), limitMs));
  return index < 0 ? undefined : index;
}

/** One `exists` for each object that the events leave, at the place of its last write. */
function finalState(events: readonly HistoryEvent[]): HistoryEvent[] {
  const state = new Map<string, HistoryEvent>();
  for (const { sequence, file, line, ref, after, gone, action, refusal } of events) {
    if (refusal) continue;
    if (gone || (action === 'delete' && !after)) state.delete(refId(ref));
    else if (after) state.set(refId(ref), { sequence, file, line, action: 'exists', ref, after });
  }
  return [...state.values()];
}
