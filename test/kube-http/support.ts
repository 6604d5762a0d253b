import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, get } from 'node:https';
import { createInterface } from 'node:readline';
import { afterEach } from '@jest/globals';
import { Cluster } from '#cluster';
import { createCredentials, loadObjects, serveCluster, type ServeOptions } from '#kube-http';
import type { RequestOptions } from '#real-cluster';
import { send } from '../../dist/libs/real-cluster/request.js';

export const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
export const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
export const TABLE = { headers: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io,application/json' } };

export const configMap = (name: string, labels?: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', labels },
});

export const deployment = (name: string, replicas = 2) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: 'default' },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'app', image: 'app:1', ports: [{ name: 'http', containerPort: 8080 }] }] },
    },
  },
});

export const widget = (name: string, spec: object = { size: 3 }) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name, namespace: 'default' },
  spec,
});

const widgetVersion = (name: string) => ({
  name,
  served: true,
  storage: name === 'v1',
  subresources: { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } },
  additionalPrinterColumns: [
    { name: 'Size', type: 'integer', jsonPath: '.spec.size' },
    { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  ],
  schema: {
    openAPIV3Schema: {
      type: 'object',
      properties: {
        spec: { type: 'object', properties: { size: { type: 'integer', description: 'How many parts it has.' } } },
        status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      },
    },
  },
});

export const widgetCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets', shortNames: ['wd'] },
    versions: ['v1beta1', 'v1'].map(widgetVersion),
  },
};

export const names = ({ items }: { items: { metadata: { name: string } }[] }) => items.map((o) => o.metadata.name);

export function clientOf({ url, token, caPem }: { url: string; token: string; caPem: string }) {
  const agent = new Agent({ ca: caPem });
  return {
    request: (method: string, path: string, body?: unknown, options?: RequestOptions) =>
      send(agent, method, url + path, body, { token, ...options }),
    async watch(path: string, query = '', headers = {}) {
      const outgoing = get(`${url}${path}?watch=true&${query}`, {
        agent,
        headers: { authorization: `Bearer ${token}`, ...headers },
      });
      const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
      const reader = createInterface({ input: response }).on('error', () => {});
      const lines = reader[Symbol.asyncIterator]();
      /** Nothing once the stream has ended. */
      const next = async () => JSON.parse((await lines.next()).value ?? 'null') ?? undefined;
      /** The next events, each as `ADDED web`. */
      async function take(count: number) {
        const events = [];
        while (events.length < count) events.push(await next());
        return events.map(({ type, object }) => `${type} ${object.metadata.name}`);
      }
      return { next, take, close: () => outgoing.destroy() };
    },
  };
}

const credentials = createCredentials();
const running: { close(): Promise<void> }[] = [];
afterEach(async () => void (await Promise.all(running.splice(0).map((server) => server.close()))));

/** A served cluster that holds `objects`, until the test ends. */
export async function served(objects: object[] = [], options: ServeOptions = {}) {
  const cluster = new Cluster({ nowMs: Date.now, seed: 1 });
  loadObjects(cluster, objects as Parameters<typeof loadObjects>[1]);
  const server = await serveCluster(cluster, { credentials, ...options });
  running.push(server);
  return { cluster, server, ...clientOf(server) };
}

/** Tries again, for up to a minute, until `check` no longer throws. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 60_000; ; await new Promise((resolve) => setTimeout(resolve, 50))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
