import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { KubeObject } from '#kube';
import { InputError } from '#limits';
import { findExecutable, isExecutable } from '#processes';
import { readManifests } from './manifests.js';
import { checkedSettings, installSettings, settingText, type ProgramModule } from './settings.js';

const LOOPBACK_URL = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:(\d{1,5}|\{port:[\w-]+\}))?(\/\S*)?$/;

const settingsSchema = z.object({
  command: z.array(settingText).min(1),
  ...installSettings,
  metricsUrl: settingText
    .regex(LOOPBACK_URL, 'must be on loopback, such as http://127.0.0.1:{port:metrics}/metrics')
    .refine((url) => URL.canParse(url.replace(/\{port:[\w-]+\}/, '1')), 'must be a URL')
    .optional(),
  /** How long the program must be idle to count as idle, when its metrics cannot say. */
  quietMs: z.int().min(10).max(600_000).default(300),
  /** How long it may take to connect, or to become idle while doing nothing new. */
  timeoutMs: z.int().min(100).max(3_600_000).default(30_000),
  /** Gives it a pod's token and variables, for programs that cannot read a kubeconfig. */
  inCluster: z.boolean().default(false),
  /** How many copies may run at once, each with a cluster of its own. */
  parallel: z.int().min(1).max(64).default(3),
});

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
  const settings = checkedSettings(module, settingsSchema);
  const needsSandbox = settings.inCluster ? 'inCluster' : Object.keys(settings.files).length > 0 && 'files';
  if (needsSandbox && allowNetwork)
    throw new InputError(
      `${title}: \`${needsSandbox}\` needs the sandbox to supply a pod's files. Leave out --allow-network.`,
    );
  const folder = dirname(resolve(module.path ?? 'module'));
  const name = settings.command[0]!;
  const executable = name.includes('/')
    ? resolve(folder, name)
    : findExecutable(name === 'node' ? process.execPath : name);
  if (!executable)
    throw new InputError(`${title}: "${name}" is not on PATH. Write "./${name}" for a file beside the module.`);
  if (!isExecutable(executable))
    throw new InputError(
      `${title}: ${executable} is missing or not executable. Build it first; paths are relative to the module.`,
    );
  const installed = readManifests(settings.manifests.map((path) => resolve(folder, path)));
  const files = checkedFiles(title, folder, settings.files);
  // Without a network each, copies would fight over fixed ports.
  const parallel = allowNetwork ? 1 : settings.parallel;
  return { ...settings, title, folder, executable, installed, files, parallel, allowNetwork };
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
