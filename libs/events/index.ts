export * from './history-event.js';
