// The one entry for the command line and the service. Its own exports take the place of those with the same names.
export * from '#replay';
export { compare, replay, reproduce, type EngineOptions, type Placement } from './engine.js';
