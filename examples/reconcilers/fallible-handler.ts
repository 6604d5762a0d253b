// A failed List in a handler loses the trigger, since a handler is never retried. The shape of k0rdent/kcm#582.
import { keyOf, type Context, type Reader, type Reconciler } from 'relist/sdk';

const RELEASE = { apiVersion: 'example.com/v1', kind: 'Release' };
const TEMPLATE = { apiVersion: 'example.com/v1', kind: 'Template' };

function version(name: string, readerOf: (ctx: Context) => Reader): Reconciler {
  return {
    name: 'fallible-handler',
    version: name,
    description: "An example: reports in each Release's status the chart that its Template names.",
    for: RELEASE,
    watches: [
      {
        ...TEMPLATE,
        async map({ metadata }, ctx) {
          try {
            const releases = await readerOf(ctx).list(RELEASE, { namespace: metadata.namespace });
            return releases.filter((release) => release.spec.template === metadata.name).map(keyOf);
          } catch (error) {
            ctx.log('cannot list Releases', error);
            return [];
          }
        },
      },
    ],

    async reconcile(key, { client }) {
      const release = await client.get(RELEASE, key);
      if (!release) return;
      const template = await client.get(TEMPLATE, { namespace: key.namespace, name: release.spec.template });
      const chart = template?.spec.chart;
      if (release.status?.chart !== chart) await client.updateStatus({ ...release, status: { chart } });
    },
  };
}

export default [
  version('faulty', (ctx) => ctx.live), // The fault: a call to the server can fail.
  version('fixed', (ctx) => ctx.client),
];
