// The settings of a module that names a program, as a process or as WebAssembly.
import { z } from 'zod';
import { InputError } from '#limits';

const MODULE_FIELDS = ['name', 'version', 'description', 'actor', 'invariants', 'expect', 'standIns', 'alongside'];

/** A module that names a `command` or a `wasm` file. */
export interface ProgramModule {
  name: string;
  version: string;
  path?: string;
  /** Its whole definition, as far as that is JSON. */
  program?: object;
}

export const settingText = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');

/** How it is installed. */
export const installSettings = {
  env: z.record(z.string().regex(/^[^=\0]+$/), settingText).default({}),
  manifests: z.array(settingText).default([]),
  /** The namespace that it believes it runs in. */
  namespace: settingText.min(1).default('default'),
  /** Paths at which it expects what its image or its Pod's volumes hold, and what to put there. */
  files: z.record(settingText, settingText.min(1)).default({}),
};

/** `others` are settings that are no JSON, and so are checked elsewhere. */
export function checkedSettings<Schema extends z.ZodObject>(
  { name, version, program }: ProgramModule,
  schema: Schema,
  ...others: string[]
): z.output<Schema> {
  const parsed = schema.safeParse(program);
  if (!parsed.success) {
    const { path, message } = parsed.error.issues[0]!;
    throw new InputError(`${name}@${version}: \`${path.join('.')}\` is not valid: ${message}.`);
  }
  const settings = [...Object.keys(schema.shape), ...others];
  const unknown = Object.keys(program ?? {}).find((key) => !settings.includes(key) && !MODULE_FIELDS.includes(key));
  if (unknown)
    throw new InputError(
      `${name}@${version}: a program has no setting \`${unknown}\`. It has ${[...settings, 'actor'].join(', ')}.`,
    );
  return parsed.data;
}
