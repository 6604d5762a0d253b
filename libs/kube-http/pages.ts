import { badRequest, type JsonMap, type KubeObject } from '#kube';
import { expired } from './status.js';

export interface Listing {
  /** What was asked for. A token is good only for the same question. */
  scope: string;
  items: readonly KubeObject[];
  resourceVersion: number;
}

export interface Page {
  items: readonly KubeObject[];
  metadata: JsonMap;
}

const MAX_OPEN_LISTINGS = 256;

/** Keeps the rest of each paged List, so that all of its pages show the same moment. */
export class Pages {
  private open = new Map<string, Listing>();
  private listings = 0;

  copy(): Pages {
    const copy = new Pages();
    copy.open = new Map(this.open);
    copy.listings = this.listings;
    return copy;
  }

  first(listing: Listing, limit: number | undefined): Page {
    this.listings++;
    return this.page(`${listing.resourceVersion}-${this.listings}`, listing, 0, limit);
  }

  next(token: string, scope: string, limit: number | undefined): Page {
    const [, id, offset] = /^(\d+-\d+)\.(\d+)$/.exec(token) ?? [];
    const listing = this.open.get(id ?? '');
    if (id === undefined || (listing && listing.scope !== scope))
      throw badRequest('invalid continue token: continue key is not valid');
    if (!listing) throw expired('The provided continue parameter is too old. Start a new list without it.');
    return this.page(id, listing, Number(offset), limit);
  }

  private page(id: string, listing: Listing, start: number, limit: number | undefined): Page {
    const end = limit ? start + limit : Infinity;
    const items = listing.items.slice(start, end);
    const metadata = { resourceVersion: String(listing.resourceVersion) };
    if (end >= listing.items.length) return { items, metadata };
    this.open.delete(id);
    this.open.set(id, listing);
    if (this.open.size > MAX_OPEN_LISTINGS) this.open.delete(this.open.keys().next().value!);
    return {
      items,
      metadata: { ...metadata, continue: `${id}.${end}`, remainingItemCount: listing.items.length - end },
    };
  }
}
