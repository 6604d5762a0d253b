export { Cluster } from './cluster.js';
export type * from './types.js';
export { checkFieldSelector } from './selectable-fields.js';
