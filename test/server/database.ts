import { join } from 'node:path';
import { DataSource } from 'typeorm';

/** What the tables hold, seen from outside the service. */
export async function rowCounts(dataFolder: string, url?: string) {
  const database = join(dataFolder, 'relist.sqlite');
  const source = await new DataSource(url ? { type: 'postgres', url } : { type: 'sqlite', database }).initialize();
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
