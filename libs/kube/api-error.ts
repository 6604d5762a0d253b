export interface StatusCause {
  reason: string;
  message: string;
  field?: string;
}

export interface StatusDetails {
  name?: string;
  group?: string;
  kind?: string;
  uid?: string;
  causes?: StatusCause[];
}

/** A refusal, with the code, reason and message that kube-apiserver gives. */
export class ApiError extends Error {
  override name = 'ApiError';

  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    readonly details?: StatusDetails,
  ) {
    super(message);
  }
}

/** An injected error. */
export interface Fault {
  /** Whether the call fails before or after it takes effect. */
  when: 'before' | 'after';
  /** Without it, the call fails as if the server had a fault of its own. */
  error?: ApiError;
}
