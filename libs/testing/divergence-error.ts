import type { Report } from '../replay/report.js';

/** Its message is the text report. */
export class DivergenceError extends Error {
  override name = 'DivergenceError';
  declare readonly report: Report;

  constructor(message: string, report: Report) {
    super(message);
    // Not enumerable: test runners would print all of it after the message.
    Object.defineProperty(this, 'report', { value: report });
  }
}
