export { moduleDriver } from './driver.js';
export { withCompanions } from './wiring.js';
