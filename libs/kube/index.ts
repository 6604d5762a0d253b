export * from './api-error.js';
export * from './field-schema.js';
export * from './json.js';
export * from './object.js';
