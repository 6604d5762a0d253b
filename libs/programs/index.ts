export { definitionsOf } from './custom-kinds.js';
export { programDriver } from './driver.js';
