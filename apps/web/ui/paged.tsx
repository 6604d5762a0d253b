import type { ComponentChildren, VNode } from 'preact';
import { here, useLocation, withQuery, type Query } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import { Loaded } from './states.js';

export interface Page<T> {
  items: T[];
  next: string | null;
}

interface Props<T, P> {
  route: string;
  filter?: Query;
  /** The parameter of the page's URL that holds the cursor. */
  parameter?: string;
  refreshMs?: (items: T[]) => number | false;
  /** A new value makes the list refresh in place. */
  revision?: unknown;
  empty: ComponentChildren;
  children: (items: T[], page: P) => ComponentChildren;
}

const PAGE_ITEMS = 50;

/** One page of a list at a time, so that a long list costs no more than a short one. */
export function Paged<T, P extends Page<T> = Page<T>>({
  route,
  filter,
  parameter = 'cursor',
  refreshMs,
  revision,
  empty,
  children,
}: Props<T, P>): VNode {
  const cursor = useLocation().query[parameter];
  const resource = useResource<P>(
    withQuery(route, { limit: PAGE_ITEMS, ...filter, cursor }),
    ({ items }) => refreshMs?.(items) ?? false,
    revision,
  );
  return (
    <Loaded from={resource}>
      {(page) => (
        <>
          {page.items.length > 0 ? children(page.items, page) : empty}
          {(cursor || page.next) && (
            <nav class="pager" aria-label="Pages">
              {cursor && (
                <a class="button" href={here({ [parameter]: undefined })}>
                  First page
                </a>
              )}
              {page.next && (
                <a class="button" href={here({ [parameter]: page.next })}>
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
