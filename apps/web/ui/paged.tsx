import type { ComponentChildren, VNode } from 'preact';
import { here, useLocation, withQuery, type Query } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import { Loaded } from './states.js';

export interface Page<T> {
  items: T[];
  next: string | null;
}

interface Props<T> {
  route: string;
  filter?: Query;
  /** The parameter of the page's URL that holds the cursor. */
  parameter?: string;
  refreshMs?: (items: T[]) => number | false;
  empty: ComponentChildren;
  children: (items: T[]) => ComponentChildren;
}

const PAGE_ITEMS = 50;

/** One page of a list at a time, so that a long list costs no more than a short one. */
export function Paged<T>({ route, filter, parameter = 'cursor', refreshMs, empty, children }: Props<T>): VNode {
  const cursor = useLocation().query[parameter];
  const page = useResource<Page<T>>(
    withQuery(route, { limit: PAGE_ITEMS, ...filter, cursor }),
    ({ items }) => refreshMs?.(items) ?? false,
  );
  return (
    <Loaded from={page}>
      {({ items, next }) => (
        <>
          {items.length > 0 ? children(items) : empty}
          {(cursor || next) && (
            <nav class="pager" aria-label="Pages">
              {cursor && (
                <a class="button" href={here({ [parameter]: undefined })}>
                  First page
                </a>
              )}
              {next && (
                <a class="button" href={here({ [parameter]: next })}>
                  Next page
                </a>
              )}
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}
