export * from './client.js';
export { findResources, type Resource } from './discovery.js';
export { loadKubeConfig, type KubeConfig } from './kubeconfig.js';
export * from './reflector.js';
