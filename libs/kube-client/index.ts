export * from './client.js';
export { findResources, type Resource } from './discovery.js';
export { loadConnection, type Connection } from './kubeconfig.js';
export * from './reflector.js';
