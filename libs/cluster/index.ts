export { Cluster } from './cluster.js';
export type * from './types.js';
