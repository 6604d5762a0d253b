// The libraries' entry points need Node, so the pages import only types from them, and these few values by file.
export * from '../../../libs/kube/object.js';
export * from '../../../libs/reporting/advice.js';
export * from '../../../libs/reporting/coverage-text.js';
export * from '../../../libs/reporting/excerpts.js';
export * from '../../../libs/reporting/standing.js';
export * from '../../../libs/reporting/no-reconciler.js';
export * from '../../../libs/reporting/wording.js';
export * from '../../../libs/trial/choice.js';
export { conclusion } from '../../../libs/reporting/comparison-text.js';
export { whereSeen } from '../../../libs/reporting/divergence-text.js';
export { isFault } from '../../../libs/replay/timeline-faults.js';
