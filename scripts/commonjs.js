// Jest's default set-up loads everything with `require`, so `relist/sdk` and `relist/testing` get CommonJS twins.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { build } from 'esbuild';
import { root } from './stamp.js';

const ENTRIES = ['sdk/index', 'testing/index'];
const source = join(root, 'dist/libs');
// As deep as `dist/libs`, so that paths relative to a file still hold.
const target = join(root, 'dist/commonjs');

export async function buildCommonJs() {
  await build({
    entryPoints: ENTRIES.map((entry) => join(source, `${entry}.js`)),
    outbase: source,
    outdir: target,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    banner: { js: `'use strict';\nconst moduleUrl = require('node:url').pathToFileURL(__filename).href;` },
    define: { 'import.meta.url': 'moduleUrl' },
    logLevel: 'warning',
  });
  writeFileSync(join(target, 'package.json'), '{ "type": "commonjs" }\n');
  copyDeclarations();
}

/** Copies the declarations that the entries reach. `#name` becomes a path, which every `moduleResolution` follows. */
function copyDeclarations() {
  const files = new Set(ENTRIES);
  for (const file of files) {
    const folder = posix.dirname(file);
    const text = readFileSync(join(source, `${file}.d.ts`), 'utf8').replace(
      /(?<=from |import\()(['"])([#.].*?)\1/g,
      (_match, _quote, path) => {
        const imported = path.startsWith('#') ? `${path.slice(1)}/index` : posix.join(folder, path.slice(0, -3));
        files.add(imported);
        return `'./${posix.relative(folder, imported)}.js'`;
      },
    );
    mkdirSync(dirname(join(target, file)), { recursive: true });
    writeFileSync(join(target, `${file}.d.ts`), text);
  }
}
