import type { ComponentChildren, VNode } from 'preact';
import type { Resource } from '../core/use-resource.js';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Failure({ message, retry }: { message?: string; retry?: () => void }): VNode | null {
  if (!message) return null;
  return (
    <div class="notice bad failure" role="alert">
      <span>{message}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Shows the data once it is there, and says so until then, or when it cannot be had. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ComponentChildren }): VNode {
  const { data, error, reload } = from;
  const stale = data === undefined ? '' : ' What follows may be out of date.';
  return (
    <>
      <Failure message={error && error.message + stale} retry={error?.status === 404 ? undefined : reload} />
      {error?.status === 404 && data === undefined && (
        <p class="quiet">
          It may have been deleted, or removed by retention.{' '}
          <a href={`/${location.pathname.split('/')[1]}`}>Back to the list</a>
        </p>
      )}
      {data !== undefined
        ? children(data)
        : !error && (
            <p class="loading" role="status">
              Loading…
            </p>
          )}
    </>
  );
}
