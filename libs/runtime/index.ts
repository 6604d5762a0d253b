export { Cache } from './cache.js';
export { alongside } from './companions.js';
export { copyMemory } from './copy-memory.js';
export { moduleDriver } from './driver.js';
export { withCompanions } from './wiring.js';
