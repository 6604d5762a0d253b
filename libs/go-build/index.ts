export { buildOperator, type BuildOptions } from './build.js';
export type { Replacement } from './overlay.js';
