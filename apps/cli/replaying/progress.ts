import { printable } from '#events';
import type { Divergence, Progress } from '#replay';

const QUIET_MS = 500;
const TERMINAL_INTERVAL_MS = 100;
const PIPE_INTERVAL_MS = 5000;

/** Progress on standard error: one line redrawn on a terminal, and a line every few seconds otherwise. */
export class ProgressLine {
  private readonly isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private nextAtMs = performance.now() + (this.isTerminal ? QUIET_MS : 4 * QUIET_MS);
  private isDrawn = false;
  private readonly startedMs = performance.now();
  private readonly announced = new Set<string>();
  /** Found so far. */
  divergences: Divergence[] = [];

  readonly onRecords = (records: number): void => this.show(`Reading: ${records.toLocaleString('en-US')} records`);

  readonly onProgress = ({ phase, done, total, divergences = [] }: Progress): void => {
    this.divergences = divergences;
    const label = { loading: 'Loading', exploring: 'Running trials', shrinking: 'Shrinking' }[phase];
    this.show(total > 1 ? `${label}: ${done.toLocaleString('en-US')} of ${total.toLocaleString('en-US')}` : label);
  };

  clear(): void {
    if (this.isDrawn) process.stderr.write('\r\x1b[K');
    this.isDrawn = false;
  }

  private show(text: string): void {
    const nowMs = performance.now();
    if (nowMs < this.nextAtMs) return;
    this.nextAtMs = nowMs + (this.isTerminal ? TERMINAL_INTERVAL_MS : PIPE_INTERVAL_MS);
    this.announceNews();
    const found = this.divergences.length > 0 ? `, ${this.divergences.length} found` : '';
    const line = `${text} (${Math.round((nowMs - this.startedMs) / 1000)} s${found})`;
    process.stderr.write(this.isTerminal ? `\r\x1b[K${line}` : `${line}\n`);
    this.isDrawn = this.isTerminal;
  }

  private announceNews(): void {
    for (const { id, severity, kind, cause, summary } of this.divergences) {
      if (this.announced.has(`${id} ${severity}`)) continue;
      this.announced.add(`${id} ${severity}`);
      this.clear();
      process.stderr.write(`${printable(`Found ${severity}[${kind}/${cause}]: ${summary}`)}\n`);
    }
  }
}
