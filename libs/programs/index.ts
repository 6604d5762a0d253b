export { comparePrograms } from './compare.js';
export type { ProgramOptions } from './options.js';
export { confirmProgramDivergences } from './real/confirm.js';
export { replayProgram } from './replay.js';
export { reproduceProgram } from './reproduce.js';
