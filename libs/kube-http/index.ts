export { pluralOf, type ExtraKind } from './catalog.js';
export * from './credentials.js';
export * from './direct-server.js';
export type { ResponseHead } from './exchange.js';
export * from './hooks.js';
export * from './kubeconfig.js';
export { serveCluster, type ClusterServer, type ServeOptions } from './server.js';
export * from './load.js';
