import { get as getHttp } from 'node:http';
import { get as getHttps } from 'node:https';
import type { QueueMetrics } from '#trial';
import type { MetricsEndpoint } from './sandbox/launch.js';

const SCRAPE_TIMEOUT_MS = 5000;
const NO_ANSWER = 'did not answer';
const MAX_BODY_CHARACTERS = 32 * 2 ** 20;

/** What a program's work queues say, summed over its controllers and counted since it started. */
export interface ScrapedMetrics extends QueueMetrics {
  busy: boolean;
  panics: number;
}

/** Reads client-go's and controller-runtime's series from Prometheus text. Undefined if it shows no work queue. */
export function parseMetrics(text: string): ScrapedMetrics | undefined {
  const sums = new Map<string, number>();
  const add = (name: string, value: string): unknown => sums.set(name, (sums.get(name) ?? 0) + Number(value));
  for (const [, name, labels, value] of text.matchAll(/^\w*?((?:workqueue|controller_runtime)_\w+)(\{.*\})? (\S+)/gm)) {
    add(name!, value!);
    if (name === 'controller_runtime_reconcile_total' && /result="requeue(_after)?"/.test(labels ?? ''))
      add('timers', value!);
  }
  const sum = (name: string): number => sums.get(name) ?? 0;
  if (!sums.has('workqueue_depth') && !sums.has('workqueue_adds_total')) return undefined;
  const added = sum('workqueue_adds_total');
  const retries = sum('workqueue_retries_total');
  const finished = sums.get('workqueue_work_duration_seconds_count') ?? added;
  const working = sums.get('controller_runtime_active_workers') ?? added - finished;
  return {
    busy: sum('workqueue_depth') > 0 || working > 0,
    added,
    // A terminal error is counted in both, and is never retried.
    errors:
      sum('controller_runtime_reconcile_errors_total') - sum('controller_runtime_terminal_reconcile_errors_total'),
    panics: sum('controller_runtime_reconcile_panics_total'),
    // Plain client-go counts timers and retries as one.
    timers: sums.has('controller_runtime_reconcile_total') ? sum('timers') : retries,
  };
}

/** The metrics, or why there are none. Whether a manager serves them with TLS depends on its version, so both are tried. */
export async function scrape(endpoint: MetricsEndpoint): Promise<ScrapedMetrics | string> {
  const answer = await scrapeOnce(endpoint);
  if (typeof answer !== 'string' || !endpoint.url.port) return answer;
  const url = new URL(endpoint.url);
  url.protocol = url.protocol === 'https:' ? 'http:' : 'https:';
  const other = await scrapeOnce({ ...endpoint, url });
  if (typeof other === 'string') return answer === NO_ANSWER ? other : answer;
  endpoint.url = url;
  return other;
}

function scrapeOnce({ url, token, socketPath }: MetricsEndpoint): Promise<ScrapedMetrics | string> {
  const get = url.protocol === 'https:' ? getHttps : getHttp;
  // The peer is our own child on loopback, with a certificate that it made up.
  const options = {
    socketPath,
    agent: false,
    headers: { authorization: `Bearer ${token}` },
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(SCRAPE_TIMEOUT_MS),
  };
  return new Promise((resolve) => {
    const fail = (): void => resolve(NO_ANSWER);
    get(url, options, (response) => {
      let text = '';
      response.setEncoding('utf8').on('error', fail);
      response.on('data', (chunk: string) => {
        if ((text += chunk).length > MAX_BODY_CHARACTERS) response.destroy(new Error('too long'));
      });
      response.on('end', () =>
        resolve(
          response.statusCode === 200
            ? (parseMetrics(text) ?? 'shows no work queue')
            : `answered ${response.statusCode}`,
        ),
      );
    }).on('error', fail);
  });
}
