import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Where the sandbox mounts the machine's own root, inside the one that is built here. */
export const HOST = '.host';

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * Builds a root of links that looks like the machine's, with `files` added. So a program finds its certificates and
 * templates where its image has them, and nothing is made in the machine's own folders.
 */
export function buildRoot(root: string, files: Record<string, string>): string {
  function fill(folder: string): void {
    mkdirSync(join(root, folder), { recursive: true });
    const wanted = Object.keys(files)
      .filter((place) => place.startsWith(folder))
      .map((place) => place.slice(folder.length).split('/')[0]!);
    for (const name of new Set([...namesIn(folder), ...wanted])) {
      const path = folder + name;
      if (wanted.includes(name) && !(path in files)) fill(`${path}/`);
      else if (path !== `/${HOST}`) symlinkSync(join('/', HOST, files[path] ?? path), join(root, path));
    }
  }
  fill('/');
  mkdirSync(join(root, HOST));
  return root;
}
