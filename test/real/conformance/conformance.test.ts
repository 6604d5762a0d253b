import { Agent } from 'node:https';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Cluster } from '#cluster';
import { serveCluster, type ClusterServer } from '#kube-http';
import { startRealCluster, type RealCluster } from '#real-cluster';
import { send } from '../../../dist/libs/real-cluster/request.js';
import { namespace, widgetDefinition } from '../../cluster/objects.js';
import { collection } from './collection.stories.js';
import { customKinds, define } from './custom-kinds.stories.js';
import { network } from './network.stories.js';
import { otherKinds } from './other-kinds.stories.js';
import { patches } from './patches.stories.js';
import { play, RANDOM_KINDS, sequences } from './random-requests.js';
import { storage } from './storage.stories.js';
import { Twin, type Send } from './twin.js';
import { validations } from './validations.stories.js';
import { workloads } from './workloads.stories.js';

const seed = Number(process.env['CONFORMANCE_SEED'] ?? 1);
const numRuns = Number(process.env['CONFORMANCE_RUNS'] ?? 25);

let real: RealCluster;
let ours: ClusterServer;
let agent: Agent;
let twins = 0;

async function newTwin(): Promise<Twin> {
  const toOurs: Send = (method, path, body, options) =>
    send(agent, method, ours.url + path, body, { token: ours.token, ...options });
  const twin = new Twin([real.request, toOurs], `twin-${++twins}`);
  await twin.create(namespace(twin.namespace));
  return twin;
}

function expectAgreement({ disagreements }: Twin): void {
  if (disagreements.length > 0) throw new Error(disagreements.join('\n'));
}

beforeAll(async () => {
  real = await startRealCluster({ controllers: ['garbagecollector', 'namespace', 'pvc-protection'] });
  ours = await serveCluster(new Cluster({ nowMs: Date.now, seed }));
  agent = new Agent({ ca: ours.caPem, keepAlive: true });
  const twin = await newTwin();
  await define(twin, widgetDefinition);

  expectAgreement(twin);
}, 180_000);

afterAll(async () => {
  agent?.destroy();
  await Promise.all([real?.stop(), ours?.close()]);
});

describe.each(
  Object.entries({ storage, patches, network, workloads, otherKinds, customKinds, validations, collection }),
)('%s', (_, stories) => {
  test.each(Object.entries(stories))('%s', async (_, story) => {
    const twin = await newTwin();
    await story(twin);
    expectAgreement(twin);
  });
});

test.each(RANDOM_KINDS)(
  'random requests for a %s get the same answers',
  async (kind) => {
    const codes = new Set<number>();
    const agree = fc.asyncProperty(sequences(kind), async (steps) => {
      const twin = await newTwin();
      await play(twin, steps);
      twin.codes.forEach((code) => codes.add(code));
      expectAgreement(twin);
    });
    await fc.assert(agree, {
      seed,
      numRuns,
      includeErrorInReport: true,
      endOnFailure: !process.env['CONFORMANCE_SHRINK'],
    });
    expect([...codes]).toEqual(expect.arrayContaining([200, 201, 404, 409]));
  },
  120_000 + numRuns * 2000,
);
