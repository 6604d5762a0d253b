// Emits without checking types, which `npm run typecheck` does, so that starting stays quick.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root, unlessUnchanged } from './stamp.js';

const sources = ['apps', 'libs', 'migrations', 'bench', 'scripts']
  .filter((folder) => existsSync(join(root, folder)))
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name))
  .concat(join(root, 'tsconfig.json'), join(root, 'package-lock.json'))
  .sort();

function compile() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

async function bundlePages() {
  const { build } = await import('esbuild');
  const outdir = join(root, 'dist/apps/web');
  rmSync(outdir, { recursive: true, force: true });
  await build({
    absWorkingDir: join(root, 'apps/web'),
    entryPoints: ['main.tsx', 'styles/style.css', 'index.html', 'icon.svg'],
    entryNames: '[name]',
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    minify: true,
    logLevel: 'warning',
  });
}

/** `libs/cel` loads this on first use, without waiting. The evaluator is an ES module, which Jest cannot `require`. */
async function bundleCel() {
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: join(root, 'dist/libs/cel'),
    entryPoints: ['compiler.js'],
    outfile: 'compiler.cjs',
    bundle: true,
    external: ['re2js'],
    platform: 'node',
    format: 'cjs',
    logLevel: 'warning',
  });
}

await unlessUnchanged(
  join(root, 'dist/.built'),
  sources.flatMap((path) => [path, readFileSync(path)]),
  async () => {
    console.error('Building…');
    compile();
    await (await import('./bundle-command.js')).bundleCommand(sources);
    await bundlePages();
    await bundleCel();
    await (await import('./commonjs.js')).buildCommonJs();
  },
);
