export { answererFor, openBridge, syncStore, type Answerer, type Bridge } from './bridge.js';
export { Mirror } from './mirror.js';
export { RealServerError } from './real-api.js';
