export { withContinuationsIndented } from './continuations.js';
export { readScalarsAsKubectl } from './scalars.js';
export { parseManifests } from './manifests.js';
