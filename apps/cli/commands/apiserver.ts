import { randomInt } from 'node:crypto';
import type { Command } from 'commander';
import type { History } from '#events';
import type { KubeObject } from '#kube';
import type { ExtraKind } from '#kube-http';
import { InputError } from '#limits';
import { sourceClusterOption } from '../log-flags.js';

interface Flags {
  kubeconfig: string;
  port?: string;
  log?: string[];
  at?: string;
  keepSecrets?: boolean;
  sourceCluster?: string;
}

interface Recorded {
  objects: KubeObject[];
  kinds: ExtraKind[];
  time?: string;
}

export function registerApiserver(program: Command): void {
  program
    .command('apiserver')
    .description('serve a simulated cluster as a Kubernetes API, empty or as a log left it')
    .requiredOption('--kubeconfig <file>', 'where to write the kubeconfig, once the server is ready')
    .option('--port <port>', 'port on 127.0.0.1 (default: a free one)')
    .option('--log <log...>', 'files or folders to load, or - for standard input')
    .option('--at <sequence|time>', 'the point in the log (default: its end)')
    .option('--keep-secrets', 'serve the values of Secrets rather than their hashes')
    .addOption(sourceClusterOption())
    .action(serve);
}

async function serve(flags: Flags): Promise<void> {
  const [{ Cluster }, http] = await Promise.all([import('#cluster'), import('#kube-http')]);
  const port = portOf(flags.port ?? '0');
  if (flags.at !== undefined && !flags.log)
    throw new InputError('--at names a point in a log. Give the log with --log.');
  http.checkKubeconfigPath(flags.kubeconfig);
  const { objects, kinds, time } = await load(flags);
  // The clock runs on from the chosen point, so that ages read as they did then.
  const offsetMs = time === undefined ? 0 : Date.parse(time) - Date.now();
  const nowMs = (): number => Date.now() + offsetMs;
  const cluster = new Cluster({ nowMs, seed: randomInt(2 ** 31) });
  http.loadObjects(cluster, objects);
  const server = await http.serveCluster(cluster, { port, kinds, nowMs });
  try {
    const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    http.writeKubeconfig(flags.kubeconfig, server.kubeconfig);
    console.log(`Serving ${cluster.size} objects on ${server.url}, with the kubeconfig ${flags.kubeconfig}`);
    await stopped;
  } finally {
    await server.close();
  }
}

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InputError(`--port must be a number from 0 to 65535, not ${JSON.stringify(text)}.`);
}

async function load({ log, at, keepSecrets, sourceCluster }: Flags): Promise<Recorded> {
  if (!log) return { objects: [], kinds: [] };
  const { printable, readHistory } = await import('#events');
  const history = await readHistory(log, { keepSecrets, sourceCluster });
  const objects = await history.state({ at });
  for (const warning of history.warnings) console.error(`warning: ${printable(warning)}`);
  return { objects, kinds: await customKinds(history), time: at === undefined ? undefined : await timeAt(history, at) };
}

async function timeAt(history: History, at: string): Promise<string | undefined> {
  const { canonicalTime } = await import('#events');
  if (!/^\d+$/.test(at)) return canonicalTime(at);
  return (await history.page({ after: Number(at) - 1, limit: 1 })).items[0]?.time;
}

/** Served even at a point where the log has none of their objects. */
async function customKinds(history: History): Promise<ExtraKind[]> {
  const { builtinKinds, groupKind } = await import('#kube');
  const builtIn = new Set(builtinKinds.map(groupKind));
  const kinds: ExtraKind[] = [];
  for (const kind of await history.kinds()) {
    const [event] = builtIn.has(kind) ? [] : (await history.page({ kind, limit: 1 })).items;
    if (event)
      kinds.push({ apiVersion: event.ref.apiVersion, kind: event.ref.kind, namespaced: !!event.ref.namespace });
  }
  return kinds;
}
