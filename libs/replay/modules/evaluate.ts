import { SourceMap, type SourceMapPayload } from 'node:module';
import { z } from 'zod';
import type { ObjectType } from '#kube';
import { InputError } from '#limits';
import type { Reconciler, Source } from '#sdk';
import { checked, expectationSchema } from '../schemas.js';

/** What can be told of one version without running it. Plain JSON. */
export interface Description {
  name: string;
  version: string;
  description?: string;
  actor: string[];
  /** What it and its companions watch, its own kind first. */
  kinds: ObjectType[];
  /** The whole definition of a module that names a `command` or a `wasm` file. */
  program?: Record<string, unknown>;
}

/** Whether it runs on real threads and the real clock. */
export function isProcess({ program }: { program?: object }): boolean {
  return program !== undefined && !('wasm' in program);
}

function namesProgram(definition: Reconciler): boolean {
  return 'command' in definition || 'wasm' in definition;
}

/** Runs a bundle's top level, and gives its versions, oldest first. */
export async function evaluate(code: string, digest: string): Promise<Reconciler[]> {
  let exported: unknown;
  try {
    const source = Buffer.from(`${code}\n//# sourceURL=relist-module:${digest}`).toString('base64');
    exported = ((await import(`data:text/javascript;base64,${source}`)) as { default?: unknown }).default;
  } catch (error) {
    const place = /relist-module:\S+?:\d+:\d+/.exec((error as Error)?.stack ?? '')?.[0];
    throw new InputError(
      `it threw ${String(error).slice(0, 500)}${place ? ` (at ${withSourcePlaces(place, code, digest)})` : ''}`,
    );
  }
  // A CommonJS file compiled from an ES module wraps its default export.
  return versionsOf(
    (exported as { __esModule?: boolean })?.__esModule ? (exported as { default: unknown }).default : exported,
  );
}

export function versionsOf(exported: unknown): Reconciler[] {
  const versions = [exported ?? []].flat() as Reconciler[];
  if (versions.length === 0)
    throw new InputError('its default export must be a reconciler, or an array of its versions');
  const seen = new Set<string>();
  return versions.map((reconciler) => {
    validate(reconciler, new Set());
    const version = String(reconciler.version ?? 'default');
    if (seen.has(`${reconciler.name}@${version}`)) throw new InputError(`it has the version "${version}" twice`);
    seen.add(`${reconciler.name}@${version}`);
    return version === reconciler.version
      ? reconciler
      : Object.assign(Object.create(reconciler) as Reconciler, { version });
  });
}

function validate(reconciler: Reconciler, seen: Set<Reconciler>): void {
  if (seen.has(reconciler)) return;
  seen.add(reconciler);
  const need = (holds: unknown, what: string): void => {
    if (!holds)
      throw new InputError(
        typeof reconciler?.name === 'string' && reconciler.name
          ? `"${reconciler.name}" needs ${what}`
          : `a reconciler needs ${what}`,
      );
  };
  need(
    typeof reconciler === 'object' && typeof reconciler?.name === 'string' && reconciler.name !== '',
    'to be an object with a `name`',
  );
  need(
    [reconciler.actor ?? []].flat().every((actor) => typeof actor === 'string'),
    '`actor` to be a string or an array of strings',
  );
  for (const field of ['owns', 'watches', 'indexes', 'invariants', 'expect', 'alongside'] as const)
    need(Array.isArray(reconciler[field] ?? []), `\`${field}\` to be an array`);
  const isSource = (source: Source | undefined): boolean =>
    typeof source?.apiVersion === 'string' &&
    typeof source.kind === 'string' &&
    typeof (source.filter ?? isSource) === 'function';
  reconciler.invariants?.forEach((rule, index) => {
    need(
      typeof rule?.name === 'string' && isSource(rule.for) && typeof rule.check === 'function',
      `a name, \`for\` and a \`check\` function in invariants[${index}]`,
    );
    need(typeof (rule.always ?? false) === 'boolean', `\`always\` to be true or false in invariants[${index}]`);
  });
  if (reconciler.expect)
    checked(z.array(expectationSchema), reconciler.expect, `"${reconciler.name}" has a bad \`expect\` entry`);
  need(typeof (reconciler.standIns ?? false) === 'boolean', '`standIns` to be true or false');
  for (const companion of reconciler.alongside ?? []) {
    validate(companion, seen);
    need(!namesProgram(companion), 'models in `alongside`, since only one program can run in a replay');
  }
  if ('outside' in reconciler)
    need('wasm' in reconciler && typeof reconciler.outside === 'function', '`outside` to be a function, beside `wasm`');
  if (namesProgram(reconciler)) return;
  need((reconciler.queue ?? 'priority') === 'priority', "`queue` to be 'priority', or left out");
  reconciler.indexes?.forEach((index, place) =>
    need(
      isSource(index) && typeof index.field === 'string' && typeof index.values === 'function',
      `an apiVersion, a kind, a \`field\` and a \`values\` function in indexes[${place}]`,
    ),
  );
  need(isSource(reconciler.for), '`for: { apiVersion, kind }`, a `wasm` file or a `command`');
  need(typeof reconciler.reconcile === 'function', 'a `reconcile` function');
  reconciler.owns?.forEach((source, index) => need(isSource(source), `an apiVersion and a kind in owns[${index}]`));
  reconciler.watches?.forEach((watch, index) =>
    need(
      isSource(watch) && typeof watch.map === 'function',
      `an apiVersion, a kind and a \`map\` function in watches[${index}]`,
    ),
  );
}

export function describe(reconciler: Reconciler): Description {
  const { name, version, description } = reconciler;
  const members = new Set([reconciler]);
  for (const member of members) for (const companion of member.alongside ?? []) members.add(companion);
  const actor = [...new Set([...members].flatMap((member) => member.actor ?? []))];
  if (namesProgram(reconciler)) {
    const program = JSON.parse(
      JSON.stringify({ ...Object.getPrototypeOf(reconciler), ...reconciler, alongside: undefined }),
    ) as Description['program'];
    return { name, version: version!, description, actor, kinds: [], program };
  }
  const sources = [...members].flatMap((member) => [member.for, ...(member.owns ?? []), ...(member.watches ?? [])]);
  const kinds = new Map(sources.map(({ apiVersion, kind }) => [`${apiVersion} ${kind}`, { apiVersion, kind }]));
  return { name, version: version!, description, actor, kinds: [...kinds.values()] };
}

/** Turns places in the bundle into the author's own files and lines. */
export function withSourcePlaces(text: string, code: string, digest: string): string {
  return text.replace(new RegExp(`relist-module:${digest}:(\\d+):(\\d+)`, 'g'), (_, line: string, column: string) => {
    const payload = Buffer.from(code.slice(code.lastIndexOf('base64,') + 'base64,'.length), 'base64').toString();
    const entry = new SourceMap(JSON.parse(payload) as SourceMapPayload).findEntry(
      Number(line) - 1,
      Number(column) - 1,
    );
    return 'originalSource' in entry ? `${entry.originalSource}:${entry.originalLine + 1}` : 'an unknown line';
  });
}
