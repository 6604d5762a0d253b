export * from './executable.js';
export * from './guarded-process.js';
export * from './ports.js';
export * from './scratch-folder.js';
