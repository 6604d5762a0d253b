import type { HistoryEvent } from '#events';
import { groupKind, refId, type ObjectRef } from '#kube';
import { perturbationsOf } from '#replay';
import { CRD } from './manifests.js';
import type { Account, Suspect } from './oracles/suspect.js';
import type { Case } from './trial.js';

/** A fault that depends on Go's map order or on threads does not show every time. */
const CONFIRMATION_ATTEMPTS = 3;

/** A suspect that held up. */
export interface Conviction {
  account: Account;
  smallest: Case;
}

function only(events: HistoryEvent[], keep: (ref: ObjectRef) => boolean): HistoryEvent[] {
  return events.filter(({ ref }) => groupKind(ref) === CRD || keep(ref));
}

async function recurs(suspect: Suspect): Promise<boolean> {
  for (let attempt = 0; attempt < CONFIRMATION_ATTEMPTS; attempt++) if (await suspect.shows(suspect.case)) return true;
  return false;
}

/**
 * Shows a suspect again, patiently, and then explains and shrinks it. Each step of shrinking costs seconds, so it tries
 * a few good guesses, not every event.
 */
export async function investigate(suspect: Suspect): Promise<Conviction | undefined> {
  if (!(await recurs(suspect))) return undefined;
  let smallest = suspect.case;
  const tryInstead = async (change: Partial<Case>): Promise<boolean> => {
    const candidate = { ...smallest, ...change };
    if (candidate.events.length === smallest.events.length && candidate.choices.length === smallest.choices.length)
      return true;
    const shows = await suspect.shows(candidate);
    if (shows) smallest = candidate;
    return shows;
  };

  for (const name of perturbationsOf(smallest.choices))
    await tryInstead({ choices: smallest.choices.filter(({ perturbation }) => perturbation !== name) });
  const account = (await suspect.explain?.(smallest)) ?? suspect.account;

  const { subjects, blockers = [], trigger, changes } = account;
  const named = [...subjects, ...blockers, ...(trigger ? [trigger.ref] : [])];
  const ids = new Set(named.map(refId));
  const subjectKinds = new Set(subjects.map(groupKind));
  const changedIds = new Set(changes.map(({ object }) => refId(object)));
  if (!(await tryInstead({ events: only(smallest.events, (ref) => ids.has(refId(ref))) })))
    await tryInstead({
      events: only(
        smallest.events,
        (ref) => ids.has(refId(ref)) || changedIds.has(refId(ref)) || !subjectKinds.has(groupKind(ref)),
      ),
    });
  return { account, smallest };
}
