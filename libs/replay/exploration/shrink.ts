import { createHash } from 'node:crypto';
import type { HistoryEvent } from '#events';
import { applyChange, builtinKind, refId } from '#kube';
import { asWritten, withoutManagedFields, type Choice } from '#trial';
import type { Case } from '../lab/setting.js';

export interface Candidate {
  given: Case;
  choices: Choice[];
}

export interface Search {
  /** Whether the candidate still shows the divergence. */
  shows(candidate: Candidate): Promise<boolean>;
  isSpent(): boolean;
  /** The ids of the objects that the divergence names, and the number of its trigger. */
  named: ReadonlySet<string>;
  lastSequence: number | undefined;
}

/** Drops events and choices until nothing more can go. Every candidate is a history that a cluster could have had. */
export async function shrink(
  start: Candidate,
  { shows, isSpent, named, lastSequence }: Search,
): Promise<Candidate & { isMinimal: boolean }> {
  let best = start;
  let isMinimal = true;
  const tried = new Set<string>();
  const attempt = async (changes: Partial<Case>, choices = best.choices): Promise<boolean> => {
    const candidate = { given: { ...best.given, ...changes }, choices };
    const fingerprint = fingerprintOf(candidate);
    if (tried.has(fingerprint)) return false;
    tried.add(fingerprint);
    if (!(await shows(candidate))) return false;
    best = candidate;
    return true;
  };
  const withEvents = (events: HistoryEvent[]): Promise<boolean> =>
    attempt({ events }, reanchored(best.choices, best.given.events, events));
  const without = (dropped: Iterable<HistoryEvent>): Promise<boolean> =>
    withEvents(possibleWithout(best.given.events, new Set(dropped)));
  const spent = (): boolean => {
    if (isSpent()) isMinimal = false;
    return !isMinimal;
  };
  tried.add(fingerprintOf(start));

  // Good guesses first, since a long log or a slow program cannot afford to find them by halves.
  const unnamed = (): HistoryEvent[] => best.given.events.filter(({ ref }) => !named.has(refId(ref)));
  const later = (): HistoryEvent[] => best.given.events.filter(({ sequence }) => sequence > (lastSequence ?? Infinity));
  if (!(await without([...unnamed(), ...later()])) && !(await without(unnamed()))) {
    const namespaces = new Set(
      best.given.events.filter(({ ref }) => named.has(refId(ref))).map(({ ref }) => ref.namespace),
    );
    await without(unnamed().filter(({ ref }) => ref.namespace && !namespaces.has(ref.namespace)));
  }

  const size = (): number => best.given.events.length + best.choices.length;
  for (let before = Infinity; size() < before && !spent();) {
    before = size();
    await dropChunks(
      () => best.choices,
      (dropped) =>
        attempt(
          {},
          best.choices.filter((choice) => !dropped.has(choice)),
        ),
      spent,
    );
    for (const [index, choice] of best.choices.entries())
      for (const milder of spent() ? [] : milderThan(choice))
        if (await attempt({}, best.choices.with(index, milder))) break;
    await dropChunks(() => best.given.events, without, spent);
    for (let index = 0; index < best.given.events.length && !spent(); index++) {
      const events = withUpdateFolded(best.given.events, index);
      if (events && (await withEvents(events))) index--;
    }
  }
  await dropChunks(
    () => best.given.identities,
    (dropped) => attempt({ identities: best.given.identities.filter((one) => !dropped.has(one)) }),
    isSpent,
  );
  await attempt({ events: best.given.events.map(withoutManagedFields) });
  return { ...best, isMinimal };
}

/** The same outage, for fewer events; or an early event by itself. */
function milderThan(choice: Choice): Choice[] {
  if (choice.perturbation === 'timing') return choice.overlap ? [{ ...choice, overlap: undefined }] : [];
  if (!('events' in choice) || choice.events === undefined) return [];
  const shorter = Array.from({ length: Math.min(choice.events, 3) }, (_, events) => ({ ...choice, events }));
  return choice.perturbation === 'restart' ? [{ ...choice, events: undefined }, ...shorter] : shorter;
}

function fingerprintOf({ given, choices }: Candidate): string {
  return createHash('sha256')
    .update(JSON.stringify([given.events, given.identities, choices]))
    .digest('hex');
}

/** Tries to drop everything, then halves, then quarters, down to single items, from the end backwards. */
async function dropChunks<T>(
  items: () => readonly T[],
  drop: (dropped: Set<T>) => Promise<boolean>,
  spent: () => boolean,
): Promise<void> {
  for (let size = items().length; size > 0 && !spent(); size = size === 1 ? 0 : Math.ceil(size / 2)) {
    for (let end = items().length; end > 0 && !spent(); end = Math.min(end - size, items().length)) {
      await drop(new Set(items().slice(Math.max(0, end - size), end)));
    }
  }
}

/** Also drops what depends on the dropped: an object's later edits, and its return if it was never deleted. */
function possibleWithout(events: readonly HistoryEvent[], dropped: Set<HistoryEvent>): HistoryEvent[] {
  const states = new Map<string, 'absent' | 'frozen' | 'undeleted'>();
  const present = new Set<string>();
  return events.filter((event) => {
    const id = refId(event.ref);
    const state = states.get(id);
    if (state === 'undeleted') return false;
    if (event.action === 'create' || event.action === 'exists') {
      if (dropped.has(event)) states.set(id, 'absent');
      else states.delete(id);
      if (!dropped.has(event)) present.add(id);
      return !dropped.has(event);
    }
    if (state === 'absent') return false;
    if (event.action === 'delete' || event.gone) {
      if (dropped.has(event) && present.has(id)) states.set(id, 'undeleted');
      return !dropped.has(event);
    }
    if (dropped.has(event)) states.set(id, 'frozen');
    return !states.has(id);
  });
}

/** Folds an update into the object's previous event. */
function withUpdateFolded(events: readonly HistoryEvent[], index: number): HistoryEvent[] | undefined {
  const { action, ref, before, after, gone } = events[index]!;
  if (action !== 'update' || !before || !after || gone) return undefined;
  const earlier = events.findLastIndex((event, other) => other < index && refId(event.ref) === refId(ref));
  const target = events[earlier];
  if (!target?.after || target.action === 'delete') return undefined;
  const folded = applyChange(target.after, asWritten(before), asWritten(after), builtinKind(ref)?.schema);
  return events.with(earlier, { ...target, after: folded }).toSpliced(index, 1);
}

/** Moves the choices of a dropped event to the event before it. */
function reanchored(choices: readonly Choice[], all: readonly HistoryEvent[], kept: readonly HistoryEvent[]): Choice[] {
  const steps = kept.filter(({ action, time }) => action !== 'exists' || time).map(({ sequence }) => sequence);
  return choices.map((choice) => {
    if (!('after' in choice) || choice.after === 0 || steps.includes(choice.after)) return choice;
    const earlier = all.slice(
      0,
      all.findLastIndex(({ sequence }) => sequence === choice.after),
    );
    return { ...choice, after: earlier.findLast(({ sequence }) => steps.includes(sequence))?.sequence ?? 0 };
  });
}
