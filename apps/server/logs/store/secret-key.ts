import { randomBytes } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ServerConfig } from '../../config.js';
import type { Database } from '../../database/database.js';
import { Setting } from './setting.entity.js';

async function keyInFile(path: string, fresh: string): Promise<string> {
  const existing = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (existing) return existing;
  // Linking makes the file appear whole, and lets only the first of two servers choose the key.
  const draft = `${path}.${process.pid}`;
  try {
    await writeFile(draft, fresh, { mode: 0o600, flush: true });
    await link(draft, path).catch(() => writeFile(path, fresh, { mode: 0o600, flag: 'wx' }).catch(() => {}));
  } finally {
    await rm(draft, { force: true });
  }
  return readFile(path, 'utf8');
}

/**
 * The key of the hashes that replace Secret values. Servers that share PostgreSQL have no folder in common, yet must
 * hash alike, so theirs is in the database unless RELIST_SECRET_KEY gives it.
 */
export async function loadSecretKey(config: ServerConfig, database: Database): Promise<string> {
  const given = config.variable('RELIST_SECRET_KEY');
  if (given) return given;
  const fresh = randomBytes(32).toString('hex');
  if (database.dialect === 'sqlite') return keyInFile(join(config.dataFolder, 'secret.key'), fresh);
  return database.write(async (manager) => {
    const name = 'secretKey';
    await manager.createQueryBuilder().insert().into(Setting).values({ name, value: fresh }).orIgnore().execute();
    return (await manager.findOneByOrFail(Setting, { name })).value;
  });
}
