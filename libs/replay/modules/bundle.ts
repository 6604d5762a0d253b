import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type BuildFailure } from 'esbuild';
import { InputError } from '#limits';

export interface Bundle {
  /** One ES module with all that the file imports, so that any thread or machine can run it. */
  code: string;
  digest: string;
  hasDefaultExport: boolean;
}

export async function bundle(path: string): Promise<Bundle> {
  const url = JSON.stringify(pathToFileURL(path).href);
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [path],
      absWorkingDir: dirname(path),
      alias: { 'relist/sdk': fileURLToPath(new URL('../../sdk/index.js', import.meta.url)) },
      define: {
        'import.meta.url': url,
        'import.meta.dirname': JSON.stringify(dirname(path)),
        __dirname: JSON.stringify(dirname(path)),
      },
      // Bundled CommonJS still calls `require` for Node's own modules.
      banner: {
        js: `import{createRequire as __createRequire}from'node:module';const require=__createRequire(${url});`,
      },
      bundle: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      minifyWhitespace: true,
      sourcemap: 'inline',
      sourcesContent: false,
      metafile: true,
      write: false,
      logLevel: 'silent',
    });
    const code = outputFiles[0]!.text;
    const portable = code.slice(0, code.lastIndexOf('//# sourceMappingURL')).replaceAll(url, '');
    const digest = createHash('sha256').update(portable).digest('hex').slice(0, 16);
    return { code, digest, hasDefaultExport: Object.values(metafile.outputs)[0]!.exports.includes('default') };
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    if (!first) throw error;
    const place = first.location ? `${first.location.file}:${first.location.line}:${first.location.column + 1}: ` : '';
    throw new InputError(`Cannot load ${path}: ${place}${first.text}`);
  }
}
