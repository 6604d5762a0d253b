export { Cluster } from './cluster.js';
export type * from './types.js';
export { checkFieldSelector } from './selectable-fields.js';
export { formatTime } from './decode/scalars.js';
export { hasGeneratedName } from './writes/create.js';
export { Tree } from './store/tree.js';
