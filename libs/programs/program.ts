import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { KubeObject } from '#kube';
import { InputError } from '#limits';
import { findExecutable, isExecutable } from '#processes';
import { readManifests } from './manifests.js';

const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const LOOPBACK_URL = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:(\d{1,5}|\{port:[\w-]+\}))?(\/\S*)?$/;

const MODULE_FIELDS = ['name', 'version', 'description', 'actor', 'invariants', 'expect', 'standIns'];

const settingsSchema = z.object({
  command: z.array(text).min(1),
  env: z.record(z.string().regex(/^[^=\0]+$/), text).default({}),
  manifests: z.array(text).default([]),
  metricsUrl: text
    .regex(LOOPBACK_URL, 'must be on loopback, such as http://127.0.0.1:{port:metrics}/metrics')
    .refine((url) => URL.canParse(url.replace(/\{port:[\w-]+\}/, '1')), 'must be a URL')
    .optional(),
  /** How long the program must be idle to count as idle, when its metrics cannot say. */
  quietMs: z.int().min(10).max(600_000).default(300),
  /** How long it may take to connect, or to become idle while doing nothing new. */
  timeoutMs: z.int().min(100).max(3_600_000).default(30_000),
  /** The namespace that it believes it runs in. */
  namespace: text.min(1).default('default'),
  /** Gives it a pod's token and variables, for programs that cannot read a kubeconfig. */
  inCluster: z.boolean().default(false),
  /** Paths at which it expects what its image or its Pod's volumes hold, and what to put there. */
  files: z.record(text, text.min(1)).default({}),
  /** How many copies may run at once, each with a cluster of its own. */
  parallel: z.int().min(1).max(64).default(3),
});

/** A module that names a `command`. */
export interface ProgramModule {
  name: string;
  version: string;
  path?: string;
  /** Its whole definition. */
  program?: object;
}

/** A module's `command` and its settings, checked and resolved. */
export interface Program extends z.output<typeof settingsSchema> {
  /** `name@version`, for messages. */
  title: string;
  /** The module's folder, where the program runs. */
  folder: string;
  executable: string;
  /** What `manifests` hold. */
  installed: KubeObject[];
  allowNetwork: boolean;
}

export function programOf(module: ProgramModule, allowNetwork: boolean): Program {
  const title = `${module.name}@${module.version}`;
  const parsed = settingsSchema.safeParse(module.program);
  if (!parsed.success) {
    const { path, message } = parsed.error.issues[0]!;
    throw new InputError(`${title}: \`${path.join('.')}\` is not valid: ${message}.`);
  }
  const settings = Object.keys(settingsSchema.shape);
  const unknown = Object.keys(module.program ?? {}).find(
    (key) => !settings.includes(key) && !MODULE_FIELDS.includes(key),
  );
  if (unknown)
    throw new InputError(
      `${title}: a program has no setting \`${unknown}\`. It has ${[...settings, 'actor'].join(', ')}.`,
    );
  const needsSandbox = parsed.data.inCluster ? 'inCluster' : Object.keys(parsed.data.files).length > 0 && 'files';
  if (needsSandbox && allowNetwork)
    throw new InputError(
      `${title}: \`${needsSandbox}\` needs the sandbox to supply a pod's files. Leave out --allow-network.`,
    );
  const folder = dirname(resolve(module.path ?? 'module'));
  const name = parsed.data.command[0]!;
  const executable = name.includes('/')
    ? resolve(folder, name)
    : findExecutable(name === 'node' ? process.execPath : name);
  if (!executable)
    throw new InputError(`${title}: "${name}" is not on PATH. Write "./${name}" for a file beside the module.`);
  if (!isExecutable(executable))
    throw new InputError(
      `${title}: ${executable} is missing or not executable. Build it first; paths are relative to the module.`,
    );
  const installed = readManifests(parsed.data.manifests.map((path) => resolve(folder, path)));
  const files = checkedFiles(title, folder, parsed.data.files);
  // Without a network each, copies would fight over fixed ports.
  const parallel = allowNetwork ? 1 : parsed.data.parallel;
  return { ...parsed.data, title, folder, executable, installed, files, parallel, allowNetwork };
}

function checkedFiles(title: string, folder: string, files: Record<string, string>): Record<string, string> {
  const places = Object.keys(files).map((place) => resolve('/', place));
  const entries = Object.entries(files).map(([given, source], index) => {
    const place = places[index]!;
    const refuse = (why: string): InputError => new InputError(`${title}: \`files\` names "${given}", ${why}.`);
    if (!given.startsWith('/') || place === '/') throw refuse('which must be an absolute path below /');
    if (places.some((other, at) => at !== index && `${place}/`.startsWith(`${other}/`)))
      throw refuse('which lies within another of its paths');
    if (/^\{(certDir|kubeconfig)\}/.test(source)) return [place, source];
    const path = resolve(folder, source);
    if (!existsSync(path)) throw refuse(`but ${path} does not exist. Paths are relative to the module`);
    return [place, path];
  });
  return Object.fromEntries(entries);
}

/** The names in `{port:NAME}`. */
export function portNames({ command, env, metricsUrl }: Program): string[] {
  const everything = [...command, ...Object.values(env), metricsUrl].join(' ');
  return [...new Set(Array.from(everything.matchAll(/\{port:([\w-]+)\}/g), (match) => match[1]!))];
}
