import type { IncomingHttpHeaders } from 'node:http';

/** A request, whatever carried it. */
export interface HttpRequest {
  method: string;
  /** The path and the query. */
  url: string;
  /** By lower-case name. */
  headers: IncomingHttpHeaders;
  /** May stop reading once it has more than `maxBytes`. */
  readBody(maxBytes: number): Buffer | Promise<Buffer>;
}

export interface ResponseHead {
  code: number;
  headers: Record<string, string | string[]>;
}

/** The way back to the client. A request gets one call of `respond` or `openStream`. */
export interface Responder {
  readonly hasClientLeft: boolean;
  respond(head: ResponseHead, body: Buffer): void;
  openStream(head: ResponseHead): Outlet;
}

/** The body of a response that goes on. */
export interface Outlet {
  /** What was written and has not been sent. */
  readonly backlogBytes: number;
  write(content: string | Buffer, onSent: () => void): void;
  end(): void;
  cutOff(): void;
  onClose(listener: () => void): void;
  /** Calls the listener if the stream is still open after so long. */
  onTimeout(afterMs: number, listener: () => void): void;
}
