export * from './channel.js';
export * from './executable.js';
export * from './guarded-process.js';
export * from './node-child.js';
export * from './ports.js';
export * from './scratch-folder.js';
export * from './spare.js';
