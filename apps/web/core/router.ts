import { useEffect, useState } from 'preact/hooks';

const listeners = new Set<() => void>();
const notify = (): void => listeners.forEach((listener) => listener());

export type Query = Record<string, string | number | boolean | null | undefined>;

/** Leaves out what is empty, so that one view has one URL. */
export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value || value === 0) search.set(name, String(value));
  return search.size ? `${path}?${search}` : path;
}

/** A template tag that keeps each value inside its own path segment. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function navigate(url: string, { replace = false } = {}): void {
  const leaves = new URL(url, location.href).pathname !== location.pathname;
  history[replace ? 'replaceState' : 'pushState'](null, '', url);
  if (leaves) scrollTo(0, 0);
  notify();
}

/** This page's URL with some parameters changed. */
export function here(changes: Query): string {
  return withQuery(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
}

export function useLocation(): { pathname: string; query: Record<string, string | undefined> } {
  const [, setHref] = useState(location.href);
  useEffect(() => {
    const update = (): void => setHref(location.href);
    listeners.add(update);
    update();
    return () => void listeners.delete(update);
  }, []);
  return { pathname: location.pathname, query: Object.fromEntries(new URLSearchParams(location.search)) };
}

/** Follows plain links between pages without a reload. A link with `download` or `target` is left to the browser. */
export function startRouter(): void {
  addEventListener('popstate', notify);
  addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    const modified = event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || modified || event.defaultPrevented || link.origin !== location.origin) return;
    if (link.hasAttribute('download') || link.target || link.hash) return;
    event.preventDefault();
    navigate(link.href);
  });
}
