export * from './build-info.js';
export * from './guest.js';
export type * from './hooks.js';
export { API_HOST, readPodFiles, type PodSettings } from './pod.js';
export * from './program.js';
export type * from './sightings.js';
export { locationInStack } from './source-locations.js';
