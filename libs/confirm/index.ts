export { openBridge, syncStore, type Bridge } from './bridge.js';
export { Mirror } from './mirror.js';
export { RealServerError } from './real-api.js';
