import { useEffect, useState } from 'preact/hooks';
import { get } from './http.js';
import type { RequestError } from './problems.js';

export interface Resource<T> {
  data?: T;
  /** With `data` as well, a refresh failed and the data may be out of date. */
  error?: RequestError;
  reload(): void;
}

const RETRY_MS = 3000;

/**
 * GETs `route`, and again after each answer for which `refreshMs` gives a delay, and whenever `revision` changes.
 * The last answer stays on show meanwhile.
 */
export function useResource<T>(
  route: string | undefined,
  refreshMs?: (data: T) => number | false,
  revision?: unknown,
): Resource<T> {
  const [state, setState] = useState<{ route?: string; data?: T; error?: RequestError }>({});
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    if (route === undefined) return;
    const abort = new AbortController();
    let timer: number | undefined;
    let delayMs: number | false = false;
    const load = async (): Promise<void> => {
      try {
        const data = await get<T>(route, abort.signal);
        if (abort.signal.aborted) return;
        setState({ route, data });
        delayMs = refreshMs?.(data) ?? false;
      } catch (caught) {
        if (abort.signal.aborted) return;
        const error = caught as RequestError;
        setState((last) => ({ route, error, data: last.route === route ? last.data : undefined }));
        // Whoever watches a replay through a restart of the server sees it carry on.
        delayMs = delayMs !== false && (error.status === 0 || error.status >= 500) && RETRY_MS;
      }
      if (delayMs !== false) timer = setTimeout(load, delayMs);
    };
    void load();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [route, attempt, revision]);

  const { data, error } = state.route === route ? state : {};
  return { data, error, reload: () => setAttempt((count) => count + 1) };
}
