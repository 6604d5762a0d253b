import { awaitedInput } from './awaited-input.js';
import { declined } from './declined.js';
import { passingAbsence } from './passing-absence.js';
import { retained } from './retained.js';
import { sharedObject } from './shared-object.js';
import { standingChoice } from './standing-choice.js';
import type { Excuse } from './excuse.js';
import { unreportedStatus } from './unreported-status.js';

const onlyReordered: Excuse = ({ reordered }, { kind }) =>
  reordered && kind !== 'order-dependent' ? 'only the order differs' : undefined;

const onlyWording: Excuse = ({ path }, { kind }) =>
  kind === 'fault-dependent' && /\bconditions\[.*\]\.(reason|message)$/.test(path)
    ? 'a condition may say how it came about'
    : undefined;

/** Each turns an error into a warning. */
const EXCUSES: readonly Excuse[] = [
  awaitedInput,
  onlyReordered,
  onlyWording,
  declined,
  retained,
  passingAbsence,
  sharedObject,
  standingChoice,
  unreportedStatus,
];

export const findExcuse: Excuse = async (difference, comparing) => {
  for (const excuse of EXCUSES) {
    const reason = await excuse(difference, comparing);
    if (reason) return reason;
  }
  return undefined;
};
