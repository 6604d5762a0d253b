import type { RequestHandler } from 'express';
import type { ServiceLog } from '../logger.js';

/** Reads that succeed are logged only when debugging, as pages and probes poll. */
export function requestLog(log: ServiceLog): RequestHandler {
  return (request, response, next) => {
    const startMs = performance.now();
    const { method, path } = request;
    response.once('close', () => {
      const status = response.writableFinished ? response.statusCode : 'aborted';
      const fields = { method, path, status, durationMs: Math.round(performance.now() - startMs) };
      log[method === 'GET' && response.statusCode < 400 ? 'debug' : 'info']('request', fields);
    });
    next();
  };
}
