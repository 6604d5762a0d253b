// Node takes longer to load the command's many hundreds of small files than most commands take to run, and does it again in each
// thread. So `bin/relist.js` runs a bundle of the compiled files, which stay in place for tests and for `relist/sdk`.
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { build, transform } from 'esbuild';
import { root } from './stamp.js';

const dist = join(root, 'dist');
const outdir = join(dist, 'command');

/** Packages of many files, none of which cares where it lies. They bring their own dependencies along. */
const BUNDLED = /^(@nestjs\/|typeorm$|rxjs$|reflect-metadata$|zod$|yaml$|prom-client$|@marcbachmann\/cel-js$)/;
/** What those load that is native, optional, or finds files beside itself. */
const LEFT_OUT =
  /^(reflect-metadata$|sqlite3$|pg$|ioredis$|swagger-ui-dist|class-|@fastify\/|@nestjs\/(microservices|websockets))/;

const urlPath = (from, to) => relative(from, to).split(sep).join('/');
const outputName = (path) => urlPath(dist, path).replace(/\.js$/, '').replaceAll('/', '-');
const isOwn = (path) => path.startsWith(dist + sep);

/** `import.meta.url` stays that of the compiled file, but a thread that the file starts is the bundled one. */
async function relocate(path, threadEntries) {
  const source = readFileSync(path, 'utf8');
  if (!source.includes('import.meta.url')) return undefined;
  const redirected = source.replace(/(?<=new URL\(')[^']+(?=', import\.meta\.url\))/g, (target) => {
    const entry = join(dirname(path), target);
    return threadEntries.includes(entry) ? urlPath(dirname(path), join(outdir, `${outputName(entry)}.js`)) : target;
  });
  const { code } = await transform(redirected, { define: { 'import.meta.url': 'compiledFileUrl' } });
  return { contents: `const compiledFileUrl = new URL('${urlPath(outdir, path)}', import.meta.url).href;\n${code}` };
}

function plugin(threadEntries) {
  return {
    name: 'relist',
    setup({ onLoad, onResolve }) {
      onResolve({ filter: /^[@a-z]/ }, ({ path, importer, kind }) => {
        // Bundled, a CommonJS package would give `import()` nothing but a default export.
        const external = isOwn(importer) ? kind === 'dynamic-import' || !BUNDLED.test(path) : LEFT_OUT.test(path);
        return external ? { external } : undefined;
      });
      onLoad({ filter: /\.js$/ }, ({ path }) => (isOwn(path) ? relocate(path, threadEntries) : undefined));
    },
  };
}

/** `sources` are the paths of the source files. A thread or a child starts from a file of one of these names. */
export async function bundleCommand(sources) {
  const threadEntries = sources
    .filter((path) => /[/\\](worker|coordinator|thread-host)\.ts$/.test(path))
    .map((path) => join(dist, relative(root, path).replace(/ts$/, 'js')));
  rmSync(outdir, { recursive: true, force: true });
  const entries = [join(dist, 'apps/cli/main.js'), ...threadEntries];
  const isApp = (path) => path.startsWith(join(dist, 'apps') + sep);
  // NestJS and TypeORM go by the names of classes. Keeping names slows every closure, which a replay cannot afford.
  await bundle(entries.filter(isApp), threadEntries, { keepNames: true });
  await bundle(
    entries.filter((path) => !isApp(path)),
    threadEntries,
    { keepNames: false },
  );
}

async function bundle(entries, threadEntries, { keepNames }) {
  await build({
    entryPoints: entries.map((path) => ({ in: path, out: outputName(path) })),
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    keepNames,
    define: { __dirname: 'import.meta.dirname' },
    banner: {
      js: `import { createRequire as __createRequire } from 'node:module';\nconst require = __createRequire(import.meta.url);`,
    },
    plugins: [plugin(threadEntries)],
    logLevel: 'warning',
  });
}
