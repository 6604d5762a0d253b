/** What is wrong with one field of a request. `field` is its path, such as `replay.invariants.0.name`. */
export interface FieldProblem {
  field: string;
  message: string;
}

/** An RFC 9457 problem, as far as the pages read it. */
interface Problem {
  title?: string;
  detail?: string;
  errors?: FieldProblem[];
  deleted?: { name: string; at: string };
}

export class RequestError extends Error {
  /** `status` is 0 when there was no answer. */
  constructor(
    message: string,
    readonly status: number,
    readonly problem: Problem = {},
  ) {
    super(message);
  }
}

/** What a page itself finds wrong with a field, in the shape of the server's refusals. */
export function fieldError(field: string, message: string): RequestError {
  return new RequestError(message, 400, { errors: [{ field, message }] });
}

export function problemOf(status: number, text: string): RequestError {
  try {
    const problem = JSON.parse(text) as Problem;
    const message = problem.detail ?? problem.title;
    if (message) return new RequestError(message, status, problem);
  } catch {
    // A proxy in front of the server answers in its own format.
  }
  return new RequestError(`The server answered with status ${status}.`, status);
}

/** A refusal that comes after the request's shape was checked names its field at the start of its text. */
export function fieldProblemsOf(error: unknown): FieldProblem[] {
  if (!(error instanceof RequestError) || error.status !== 400) return [];
  const [, field, message] = /^([\w.]+): (.+)/s.exec(error.message) ?? [];
  return error.problem.errors ?? (field && message ? [{ field, message }] : []);
}
