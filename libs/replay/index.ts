// The one entry for the command line and the service.
export { PERTURBATIONS, type Choice, type Perturbation } from '#trial';
export * from './cel-invariant.js';
export * from './compare.js';
export * from './confirm.js';
export { divergenceOf, idOfFinding } from './divergence.js';
export * from './modules/catalog.js';
export * from './options.js';
export { asJson, replay, reproduce, type Replayable } from './replay.js';
export * from './report.js';
export * from './scenario.js';
export * from './schemas.js';
export { timelineOfLog } from './timeline.js';
export type * from './timeline-types.js';
export * from './workers/run-batch.js';
export type { BatchResult, ReplayJob, TrialBatch } from './workers/tasks.js';
