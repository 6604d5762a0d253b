import type { ObjectLiteral, SelectQueryBuilder } from 'typeorm';
import { z } from 'zod';
import { encodeCursor } from './cursor.js';
import { Problem } from './problem.js';

export { encodeCursor };

export const pageQuerySchema = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.string().max(2000).optional().describe('The `next` of the page before'),
});
export type PageQuery = z.infer<typeof pageQuerySchema>;

export interface Page<T> {
  items: T[];
  next: string | null;
}

export function pageSchema(item: z.ZodType): z.ZodObject {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

export function decodeCursor<T>(cursor: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new Problem(400, 'cursor: not one that this list gave out. Pass the `next` of the page before, unchanged.');
  }
}

const positionSchema = z.tuple([z.string().regex(/^[^\0]*$/), z.string().regex(/^[^\0]*$/)]);

/** Newest first by the text column `by`, then by `id`. Rows added meanwhile never shift a page. */
export async function pageOf<T extends ObjectLiteral & { id: string }>(
  rows: SelectQueryBuilder<T>,
  { limit, cursor }: PageQuery,
  by: keyof T & string = 'createdAt',
): Promise<Page<T>> {
  const [column, id] = [`${rows.alias}.${by}`, `${rows.alias}.id`];
  if (cursor) {
    const [pageValue, pageId] = decodeCursor(cursor, positionSchema);
    rows.andWhere(`(${column} < :pageValue OR (${column} = :pageValue AND ${id} < :pageId))`, { pageValue, pageId });
  }
  const found = await rows
    .orderBy(column, 'DESC')
    .addOrderBy(id, 'DESC')
    .limit(limit + 1)
    .getMany();
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next: last ? encodeCursor([last[by], last.id]) : null };
}
