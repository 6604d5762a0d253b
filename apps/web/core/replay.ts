export type * from '../../../libs/replay/options.js';
export type * from '../../../libs/replay/report.js';
