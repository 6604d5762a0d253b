import { StandardSchemaValidationPipe } from '@nestjs/common';
import { Problem } from './problem.js';

const MAX_ISSUES = 20;

/** Checks every `@Body({ schema })` and `@Query({ schema })`, and names the fields at fault. */
export function validationPipe(): StandardSchemaValidationPipe {
  return new StandardSchemaValidationPipe({
    exceptionFactory(issues) {
      const errors = issues.slice(0, MAX_ISSUES).map(({ path = [], message }) => ({
        field: path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.'),
        message,
      }));
      const detail = errors.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join('; ');
      return new Problem(400, detail, { errors });
    },
  });
}

/** A `JSON.parse` reviver. PostgreSQL cannot store NUL in text, so both databases refuse it alike. */
export function refuseNul(_key: string, value: unknown): unknown {
  if (typeof value === 'string' && value.includes('\0')) throw new SyntaxError('A string holds a NUL character');
  return value;
}
