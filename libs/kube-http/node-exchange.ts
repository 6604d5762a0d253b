import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HttpRequest, Outlet, Responder, ResponseHead } from './exchange.js';

export function requestOf(message: IncomingMessage): HttpRequest {
  const { method = 'GET', url = '/', headers } = message;
  return { method, url, headers, readBody: (maxBytes) => readUpTo(message, maxBytes) };
}

async function readUpTo(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) break;
  }
  // The client reads no answer until it has sent the rest.
  if (sizeBytes > maxBytes) message.resume();
  return Buffer.concat(chunks);
}

export class SocketResponder implements Responder, Outlet {
  constructor(private readonly response: ServerResponse) {}

  get hasClientLeft(): boolean {
    return this.response.destroyed;
  }

  get backlogBytes(): number {
    return this.response.writableLength;
  }

  respond({ code, headers }: ResponseHead, body: Buffer): void {
    if (this.response.headersSent) this.cutOff();
    else this.response.writeHead(code, headers).end(body);
  }

  openStream({ code, headers }: ResponseHead): Outlet {
    this.response.writeHead(code, headers).flushHeaders();
    return this;
  }

  write(content: string | Buffer, onSent: () => void): void {
    this.response.write(content, onSent);
  }

  end(): void {
    this.response.end();
  }

  cutOff(): void {
    this.response.destroy();
  }

  onClose(listener: () => void): void {
    this.response.on('close', listener);
  }

  onTimeout(afterMs: number, listener: () => void): void {
    const timer = setTimeout(listener, afterMs);
    this.onClose(() => clearTimeout(timer));
  }
}
