import { readFile } from 'node:fs/promises';
import { InputError } from '#limits';
import { BUILD_FORMAT, type BuildInfo } from './build-info.js';
import { WebAssembly, type WasmModule } from './web-assembly.js';

/** A compiled operator. It can be posted to other threads, which then share its machine code. */
export interface WasmProgram {
  module: WasmModule;
  info: BuildInfo;
}

const HOST_MODULES = ['gojs', 'relist'];

/** Reads what `relist build` wrote. V8 compiles each function when it is first called. */
export async function loadWasmProgram(path: string): Promise<WasmProgram> {
  const refuse = (why: string): InputError =>
    new InputError(`${path} ${why}. Make it with \`relist build PACKAGE --out ${path}\`.`);
  const bytes = await readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw refuse(code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`);
  });
  const module = await WebAssembly.compile(bytes).catch(() => {
    throw refuse('is not a whole WebAssembly module');
  });
  const [section] = WebAssembly.Module.customSections(module, 'relist');
  if (!section) throw refuse('was not built by Relist');
  const info = JSON.parse(Buffer.from(section).toString()) as BuildInfo;
  if (info.format !== BUILD_FORMAT) throw refuse('was built by another version of Relist');
  const foreign = WebAssembly.Module.imports(module).find((each) => !HOST_MODULES.includes(each.module));
  if (foreign) {
    throw new InputError(
      `${path} imports ${foreign.module}.${foreign.name}, which Relist does not supply. Build it without that, using --replace.`,
    );
  }
  return { module, info };
}
