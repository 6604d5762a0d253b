export { adviceFor } from './advice.js';
export { formatComparison } from './comparison-text.js';
export { excerpts } from './excerpts.js';
export { formatJunit } from './junit.js';
export { formatDivergences, formatReport, type TextOptions } from './report-text.js';
export { shellCommand } from './shell.js';
export { formatReconcilers } from './reconcilers-text.js';
