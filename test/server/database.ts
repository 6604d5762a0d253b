import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { DataSource } from 'typeorm';

export function connect(dataFolder: string, url?: string) {
  const database = join(dataFolder, 'relist.sqlite');
  return new DataSource(url ? { type: 'postgres', url } : { type: 'sqlite', database }).initialize();
}

/** Every value of every table, with the blocks unpacked, since compression alone would hide a text from a search. */
export async function everyRow(dataFolder: string, url?: string): Promise<string> {
  const source = await connect(dataFolder, url);
  const tables = await source.query(
    url
      ? "SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'"
      : "SELECT name FROM sqlite_master WHERE type = 'table'",
  );
  const texts: string[] = [];
  for (const { name } of tables)
    for (const row of await source.query(`SELECT * FROM ${name}`))
      for (const [column, value] of Object.entries(row))
        texts.push(String(['heads', 'bodies'].includes(column) ? brotliDecompressSync(value as Buffer) : value));
  await source.destroy();
  return texts.join('\n');
}

/** What the tables hold, seen from outside the service. */
export async function rowCounts(dataFolder: string, url?: string) {
  const source = await connect(dataFolder, url);
  const count = async (table: string) => Number((await source.query(`SELECT count(*) AS n FROM ${table}`))[0].n);
  const counts = {
    logs: await count('logs'),
    segments: await count('log_segments'),
    unpublished: await count('log_segments WHERE "logId" IS NULL'),
    blocks: await count('log_blocks'),
  };
  await source.destroy();
  return counts;
}

export async function eventually(isTrue: () => Promise<boolean>, what: string): Promise<void> {
  for (let attempt = 0; attempt < 300; attempt++) {
    if (await isTrue()) return;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error(`Gave up waiting until ${what}.`);
}
