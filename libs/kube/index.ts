export * from './api-error.js';
export * from './apply-change.js';
export * from './diff.js';
export * from './field-path.js';
export * from './field-schema.js';
export * from './json.js';
export * from './object.js';
