import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, BadRequestException, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { InputError, LimitError } from '#limits';
import { isDiskFull, isUnreachable } from '../database/errors.js';
import type { ServiceLog } from '../logger.js';

/** An RFC 9457 problem. `detail` says what is wrong, where, and what to do. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly extensions: Record<string, unknown> = {},
  ) {
    super(detail);
  }
}

/** The server is stopping or busy. That says nothing of the work, which will go through later. */
export function isPassing(error: unknown): boolean {
  return isUnreachable(error) || (error instanceof Problem && [429, 503].includes(error.status));
}

export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
});

export function notFound(noun: string, id: string): Problem {
  return new Problem(404, `There is no ${noun} with the id ${JSON.stringify(id)}.`);
}

/** In the form of a schema's refusal, so that a form can put it beside its field. */
export function badField(field: string, message: string): Problem {
  return new Problem(400, `${field}: ${message}`, { errors: [{ field, message }] });
}

export function sendProblem(response: Response, { status, message, extensions }: Problem): void {
  const body = { type: 'about:blank', title: STATUS_CODES[status], status, detail: message, ...extensions };
  response.status(status).type('application/problem+json').send(JSON.stringify(body));
}

function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof InputError) return new Problem(error instanceof LimitError ? 413 : 400, error.message);
  // Nest passes on the body parser's and the router's own words, which do not say what they are about.
  if (error instanceof BadRequestException) return new Problem(400, `The request cannot be read: ${error.message}.`);
  if (error instanceof HttpException) return new Problem(error.getStatus(), error.message);
  if (isDiskFull(error))
    return new Problem(
      507,
      'The disk is full or refuses writes, so nothing was stored. Free some space or delete logs.',
    );
  if (isUnreachable(error)) return new Problem(503, 'The database cannot be reached. Try again when /readyz is 200.');
  // Express and its body parser mark the errors that are the client's.
  const { status, message } = Object(error) as { status?: number; message?: string };
  if (status && status >= 400 && status < 500) return new Problem(status, `The request cannot be read: ${message}.`);
  return new Problem(500, "Something went wrong inside Relist. The service's log has the details.");
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: ServiceLog) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<Request>();
    const response = host.switchToHttp().getResponse<Response>();
    const problem = problemOf(error);
    if (problem.status >= 500) this.log.error('request failed', { method: request.method, path: request.path, error });
    if (response.headersSent) response.destroy();
    else sendProblem(response, problem);
  }
}
