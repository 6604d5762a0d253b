import type { VNode } from 'preact';
import { MOMENT_EXAMPLE, momentOf, type Edge } from '../core/moments.js';
import { useLocation } from '../core/router.js';
import type { LogView } from '../core/views.js';
import { TextFilter } from '../ui/filters.js';

export interface Range {
  from?: string;
  to?: string;
}

/** The URL's `from` and `to` as the API takes them. One that cannot be read is left out, and named in `errors`. */
export function useRange(log: LogView): { range: Range; errors: Record<string, string> } {
  const { query } = useLocation();
  const errors: Record<string, string> = {};
  const read = (name: keyof Range, edge: Edge): string | undefined => {
    try {
      return query[name] && momentOf(name, query[name], edge, log);
    } catch (error) {
      errors[name] = (error as Error).message;
      return undefined;
    }
  };
  return { range: { from: read('from', 'start'), to: read('to', 'end') }, errors };
}

export function RangeFilters(): VNode {
  return (
    <>
      <TextFilter name="from" label="From" placeholder={MOMENT_EXAMPLE} />
      <TextFilter name="to" label="To" placeholder={MOMENT_EXAMPLE} />
    </>
  );
}
