// Strips the types from a test. `npm run typecheck` is what checks types.
import { transform } from 'esbuild';

export default {
  async processAsync(source, sourcefile) {
    const { code, map } = await transform(source, { loader: 'ts', target: 'node20', sourcemap: true, sourcefile });
    return { code, map };
  },
};
