import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { printable, SecretHasher } from '#events';
import { groupKind } from '#kube';
import {
  findResources,
  loadConnection,
  ReadOnlyClient,
  Reflector,
  RequestFailure,
  type Resource,
  type WatchEvent,
} from '#kube-client';
import { InputError } from '#limits';
import { Batcher, type Destination } from './destination.js';
import { fileDestination } from './file-destination.js';
import { logDestination } from './log-destination.js';

export interface RecordOptions {
  kinds: string[];
  namespace?: string[];
  kubeconfig?: string;
  context?: string;
  out?: string;
  append?: string;
  keepSecrets?: boolean;
}

// Lets a reader tell a quiet cluster from a recorder that was down.
const HEARTBEAT_MS = 30_000;

/** Records until SIGINT or SIGTERM. Trouble at the start is an error; later it is retried. */
export async function record(options: RecordOptions): Promise<void> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  setMaxListeners(0, stopping.signal);
  process.once('SIGINT', stop).once('SIGTERM', stop);
  const client = new ReadOnlyClient(
    loadConnection({ path: options.kubeconfig, context: options.context }),
    stopping.signal,
  );
  let destination: Destination | undefined;
  try {
    const resources = await findResources(client, options.kinds);
    if (resources.every((resource) => ['Event', 'Event.events.k8s.io'].includes(groupKind(resource)))) {
      throw new InputError('Kubernetes Events hold no object state. Record the kinds that they are about too.');
    }
    const open = async (): Promise<Destination> =>
      (destination = await (options.append
        ? logDestination(options.append, stopping.signal)
        : fileDestination(options.out!)));
    await follow(client, resources, options, open, stop);
  } catch (error) {
    if (!(error instanceof RequestFailure)) throw error;
    if (!stopping.signal.aborted) throw explain(error, client.server);
  } finally {
    stop();
    await destination?.close();
  }
}

async function follow(
  client: ReadOnlyClient,
  resources: Resource[],
  options: RecordOptions,
  open: () => Promise<Destination>,
  stop: () => void,
): Promise<void> {
  const hasher = options.keepSecrets ? undefined : new SecretHasher(process.env.RELIST_SECRET_KEY || randomBytes(32));
  let count = 0;
  const event = ({ type, listed, object }: WatchEvent): Promise<void> => {
    if (type !== 'ERROR') count++;
    return batcher.add(
      JSON.stringify({ type, time: new Date().toISOString(), listed, object: hasher?.hideObject(object) ?? object }),
    );
  };
  const reflectors = resources.flatMap((resource) => {
    const interrupted = (reason: string): void => console.error(printable(`Watch of ${resource.plural}: ${reason}.`));
    const namespaces = (resource.namespaced && options.namespace) || [undefined];
    return namespaces.map((namespace) => new Reflector(client, resource, namespace, { event, interrupted }));
  });
  await Promise.all(reflectors.map((reflector) => reflector.checkAccess()));

  const destination = await open();
  const batcher = new Batcher(destination, stop);
  const kinds = resources.map(groupKind);
  const beat = (): Promise<void> =>
    batcher.add(JSON.stringify({ type: 'BOOKMARK', time: new Date().toISOString(), kinds, object: {} }));
  const heartbeat = setInterval(() => reflectors.every(({ isWatching }) => isWatching) && beat(), HEARTBEAT_MS);
  try {
    await beat();
    for (const reflector of reflectors) {
      const { resource, namespace } = reflector;
      for (const object of await destination.existing(groupKind(resource))) {
        const isWatched =
          groupKind(object) === groupKind(resource) && (!namespace || object.metadata.namespace === namespace);
        if (isWatched) reflector.remember(object);
      }
      await reflector.list();
    }
    await batcher.flush();
    console.error(
      `Recording ${resources.map(({ plural }) => plural).join(', ')} from ${client.server}. Stop with Ctrl-C.`,
    );
    await Promise.all(reflectors.map((reflector) => reflector.follow()));
  } finally {
    clearInterval(heartbeat);
    await batcher.flush();
  }
  console.error(`Recorded ${count} events.`);
}

function explain({ code, message }: RequestFailure, server: string): InputError {
  const advice: Record<number, string> = {
    0: 'Check that kubectl works with the same kubeconfig.',
    401: "The kubeconfig's credentials are missing or have expired.",
    403: 'Recording needs list and watch: see examples/recorder-rbac.yaml, or narrow it with --namespace.',
  };
  return new InputError(printable(`Cannot record from ${server}: ${message}. ${advice[code] ?? ''}`.trim()));
}
