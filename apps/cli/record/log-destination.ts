import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '#events';
import type { KubeObject } from '#kube';
import { InputError } from '#limits';
import type { Destination } from './destination.js';

const REQUEST_TIMEOUT_MS = 60_000;
const MAX_PAUSE_MS = 15_000;
const ATTEMPTS_AFTER_STOP = 3;

/** The service may answer if asked again. */
class Unavailable extends InputError {}

/** A log of a running service. A batch is sent until it is acknowledged; the service stores a repeat once. */
export async function logDestination(url: string, stopped: AbortSignal): Promise<Destination> {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  const path = parsed && /^(.*\/logs\/[^/]+)(\/events)?\/?$/.exec(parsed.pathname)?.[1];
  if (!parsed || !path || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password) {
    throw new InputError(
      "--append takes a log's URL, such as http://127.0.0.1:3000/api/v1/logs/ID/events. A token goes in RELIST_TOKEN.",
    );
  }
  const log = parsed.origin + path;
  await call(log);
  return {
    async existing(kind) {
      const objects: KubeObject[] = [];
      let cursor: string | null | undefined;
      do {
        const query = new URLSearchParams({ kind, limit: '200', ...(cursor && { cursor }) });
        const page = (await call(`${log}/state?${query}`)) as { items?: KubeObject[]; next?: string | null };
        objects.push(...(page.items ?? []));
        cursor = page.next;
      } while (cursor);
      return objects;
    },
    write: (lines) => send(`${log}/events`, lines, stopped),
    close: async () => {},
  };
}

async function send(url: string, lines: string, stopped: AbortSignal): Promise<void> {
  for (let pauseMs = 250, attemptsLeft = ATTEMPTS_AFTER_STOP; ; pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS)) {
    try {
      return void (await call(url, lines));
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      if (stopped.aborted && --attemptsLeft === 0)
        throw new InputError(`${error.message} The last events were not stored.`);
      console.error(`${error.message} Retrying.`);
      await sleep(pauseMs, undefined, { signal: stopped }).catch(() => sleep(250));
    }
  }
}

async function call(url: string, body?: string): Promise<unknown> {
  const token = process.env.RELIST_TOKEN;
  const response = await fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    body,
    headers: { 'content-type': 'application/x-ndjson', ...(token && { authorization: `Bearer ${token}` }) },
    redirect: 'manual',
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new Unavailable(`Cannot reach ${url}: ${(error.cause as Error | undefined)?.message || error.message}.`);
  });
  const answer = (await response.json().catch(() => undefined)) as { detail?: string } | undefined;
  if (response.ok) return answer ?? {};
  const advice = response.status === 401 ? ' Set RELIST_TOKEN.' : '';
  const message = printable(
    `${url} answered ${response.status}: ${answer?.detail ?? `${response.statusText}.`}${advice}`,
  );
  throw response.status >= 500 || response.status === 429 || response.status === 408
    ? new Unavailable(message)
    : new InputError(message);
}
