export { definitionsOf } from './custom-kinds.js';
export { digestOf, programDriver } from './driver.js';
export { install } from './install.js';
export { readManifests } from './manifests.js';
export { causeIn, linesOf } from './output.js';
export * from './settings.js';
export { startFailure } from './start-failure.js';
export { faultOf, isChatter, isWrite, requestOf, Traffic } from './traffic.js';
