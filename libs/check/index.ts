// Checks a log with no reconciler: for the trouble that it shows by itself, and against the user's rules.
export { check, finishCheck, reproduceCheck } from './check.js';
export { examine, type Examination } from './examine.js';
export type { CheckOptions } from './options.js';
