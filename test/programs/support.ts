import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadReconciler, replay, type ReplayOptions } from '#replay';
import { historyOfText } from '#events';
import { root, scratchFolder } from '../support/cli.js';

const MIRROR = join(root, 'test/fixtures/programs/mirror.mjs');

/** A replay starts dozens of processes. The limit only keeps a broken test from hanging. */
export const SLOW_MACHINE_MS = 900_000;

export const mirror = (name: string, spec: object) => ({
  apiVersion: 'example.com/v1',
  kind: 'Mirror',
  metadata: { namespace: 'shop', name, uid: `uid-${name}` },
  spec,
});

export const source = (data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'shop', name: 'colours', uid: 'uid-colours' },
  data,
});

type Step = ['ADDED' | 'MODIFIED' | 'DELETED', { metadata: object }];

/** A watch stream, with one event a line. */
export const logOf = (...steps: Step[]) =>
  steps
    .map(([type, object], index) => ({
      type,
      object: { ...object, metadata: { ...object.metadata, resourceVersion: `${index + 1}` } },
    }))
    .map((event) => JSON.stringify(event))
    .join('\n');

/** The source changes on line 3, after the Mirror has copied it. */
export const sourceChanges: Step[] = [
  ['ADDED', source({ sky: 'blue' })],
  ['ADDED', mirror('one', { source: 'colours' })],
  ['MODIFIED', source({ grass: 'green' })],
];

export const mirrorProgram = (flags: string[] = [], settings: object = {}) => ({
  name: 'mirror',
  version: flags.join('') || 'sound',
  command: ['node', MIRROR, ...flags],
  env: { METRICS_PORT: '{port:metrics}' },
  metricsUrl: 'http://127.0.0.1:{port:metrics}/metrics',
  quietMs: 60,
  ...settings,
});

export function writeModule(definition: object, folder = scratchFolder()): string {
  const path = join(folder, 'operator.mjs');
  writeFileSync(path, `export default ${JSON.stringify(definition)};`);
  return path;
}

export const moduleOf = (definition: object, folder?: string) =>
  loadReconciler(writeModule(definition, folder), { allowPaths: true });

export const historyOf = (steps: Step[]) => historyOfText(logOf(...steps), 'watch.json');

export async function replayProgram(definition: object, steps = sourceChanges, options: ReplayOptions = {}) {
  return replay(await historyOf(steps), await moduleOf(definition), { trials: 1, seed: 1, ...options });
}

export const namesOf = (refs: { name: string }[]) => refs.map(({ name }) => name);
