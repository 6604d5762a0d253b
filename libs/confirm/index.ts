export * from './confirm.js';
export { RealServerError } from './real-api.js';
export * from './real-lander.js';
export { RealStore } from './real-store.js';
export * from './run-on-real.js';
