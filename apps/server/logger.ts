import type { LoggerService } from '@nestjs/common';
import { pino } from 'pino';

type Fields = Record<string, unknown>;

/** JSON lines on standard error. Give it ids and counts, never a body: bodies can hold Secrets. */
export class ServiceLog {
  private readonly lines;

  constructor(level: string) {
    const destination = pino.destination({ fd: 2, sync: true });
    // A full disk under the log must not stop the service from answering.
    destination.on('error', () => {});
    this.lines = pino(
      {
        level,
        base: undefined,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        // The stack alone, because a database error also carries its query's parameters.
        serializers: { error: (error: unknown) => (error instanceof Error ? error.stack : String(error)) },
      },
      destination,
    );
  }

  debug(message: string, fields: Fields = {}): void {
    this.lines.debug(fields, message);
  }

  info(message: string, fields: Fields = {}): void {
    this.lines.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.lines.warn(fields, message);
  }

  error(message: string, fields: Fields = {}): void {
    this.lines.error(fields, message);
  }

  /** Nest announces every module and route, which is only of use when debugging. */
  forNest(): LoggerService {
    return {
      log: (message: unknown) => this.debug(String(message)),
      warn: (message: unknown) => this.warn(String(message)),
      error: (error: unknown) => this.error('framework error', { error }),
    };
  }
}
