export { STAND_IN_KINDS } from './kinds.js';
export { lastRecordedWrites, type RecordedPart } from './recorded-writes.js';
export { StandIns, type StandInOptions } from './stand-ins.js';
export { STAND_IN_MANAGERS } from './stage.js';
export { waitingWorkloads } from './waiting.js';
