// The libraries' entry points need Node, so the pages import only types from them, and these few values by file.
export * from '../../../libs/kube/object.js';
export * from '../../../libs/reporting/advice.js';
export * from '../../../libs/reporting/excerpts.js';
export * from '../../../libs/runtime/choice.js';
export * from '../../server/divergences/wording.js';
