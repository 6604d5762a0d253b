import { z } from 'zod';
import { decodeCursor, encodeCursor, type Page, type PageQuery } from './paging.js';

/** A page of a list that is already in memory. */
export function pageOfArray<T>(all: T[], { limit, cursor }: PageQuery): Page<T> {
  const start = cursor ? decodeCursor(cursor, z.int().min(0)) : 0;
  const end = start + limit;
  return { items: all.slice(start, end), next: end < all.length ? encodeCursor(end) : null };
}
