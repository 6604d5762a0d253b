/** An error that is not retried, as `reconcile.TerminalError` gives. Give it a message, or the error to wrap. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';

  constructor(error?: unknown, options?: ErrorOptions) {
    const message = (error as Partial<Error> | undefined)?.message;
    super(`terminal error: ${String(message ?? error ?? '')}`, message === undefined ? options : { cause: error });
  }
}
