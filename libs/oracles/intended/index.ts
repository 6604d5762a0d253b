import { awaitedInput } from './awaited-input.js';
import { declined } from './declined.js';
import { sharedObject } from './shared-object.js';
import { standingChoice } from './standing-choice.js';
import type { Excuse } from './suspect.js';
import { unreportedStatus } from './unreported-status.js';

const onlyReordered: Excuse = ({ reordered }, { kind }) =>
  reordered && kind !== 'order-dependent' ? 'only the order differs' : undefined;

/** Each turns an error into a warning. */
export const EXCUSES: readonly Excuse[] = [
  awaitedInput,
  onlyReordered,
  declined,
  sharedObject,
  standingChoice,
  unreportedStatus,
];
