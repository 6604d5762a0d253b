import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '#kube';
import { InputError } from '#limits';
import { callService, Refused, serviceUrlOf, Unavailable } from '../service-client.js';
import type { Destination } from './destination.js';

const PATIENCE_MS = 60_000;
const MAX_PAUSE_MS = 15_000;
const ATTEMPTS_AFTER_STOP = 3;

interface StatePage {
  items?: KubeObject[];
  next?: string | null;
}

/** A log of a running service. A batch is sent until it is acknowledged; the service stores a repeat once. */
export async function logDestination(url: string, stopped: AbortSignal): Promise<Destination> {
  const parsed = serviceUrlOf(url);
  const path = parsed && /^(.*\/logs\/[^/]+)(\/events)?\/?$/.exec(parsed.pathname)?.[1];
  if (!parsed || !path) {
    throw new InputError(
      "--append takes a log's URL, such as http://127.0.0.1:3000/api/v1/logs/name:production/events. A token goes in RELIST_TOKEN.",
    );
  }
  const log = parsed.origin + path;
  const hasPast = await isReadable(log);
  return {
    existing: async (kind) => (hasPast ? objectsIn(log, kind) : []),
    write: (lines) => send(`${log}/events`, lines, stopped),
    close: async () => {},
  };
}

async function isReadable(log: string): Promise<boolean> {
  try {
    await callService(log, { patienceMs: PATIENCE_MS });
    return true;
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    // The first append makes it.
    if (error.status === 404 && /\/name(:|%3A)[^/]+$/i.test(log)) return false;
    const mayOnlyAppend = error.status === 403 || (error.status === 401 && process.env.RELIST_APPEND_TOKEN);
    if (!mayOnlyAppend) throw error;
    console.error(
      'warning: The log cannot be read, so objects that were deleted while the recorder was down stay in it. Set RELIST_READ_TOKEN too.',
    );
    return false;
  }
}

async function objectsIn(log: string, kind: string): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  let cursor: StatePage['next'];
  do {
    const query = new URLSearchParams({ kind, limit: '200', ...(cursor && { cursor }) });
    const page = await callService<StatePage>(`${log}/state?${query}`, { patienceMs: PATIENCE_MS });
    objects.push(...(page.items ?? []));
    cursor = page.next;
  } while (cursor);
  return objects;
}

async function send(url: string, body: string, stopped: AbortSignal): Promise<void> {
  const headers = { 'content-type': 'application/x-ndjson' };
  for (let pauseMs = 250, attemptsLeft = ATTEMPTS_AFTER_STOP; ; pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS)) {
    try {
      await callService(url, { body, headers, patienceMs: PATIENCE_MS });
      return;
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      if (stopped.aborted && --attemptsLeft === 0)
        throw new InputError(`${error.message} The last events were not stored.`);
      console.error(`${error.message} Retrying.`);
      await sleep(pauseMs, undefined, { signal: stopped }).catch(() => sleep(250));
    }
  }
}
