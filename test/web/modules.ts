// Small reconcilers with the histories that the pages' tests need.
import { audit, jsonLines, stored } from '../events/builders.js';

const TYPES = `
  const Widget = { apiVersion: 'example.com/v1', kind: 'Widget' };
  const ConfigMap = { apiVersion: 'v1', kind: 'ConfigMap' };`;

/**
 * Gives each Widget a ticket, and draws a new number when the Widget comes back. From v7 to v10 the draw can be 0, and
 * v3 cannot reconcile at all.
 */
export const tickets = (name: string, versions = 12) => `${TYPES}
  export default Array.from({ length: ${versions} }, (_, index) => index + 1).map((release) => ({
    name: '${name}', version: 'v' + release, for: Widget,
    watches: [{ ...ConfigMap, map: ({ metadata: { namespace, name } }) => [{ namespace, name }] }],
    async reconcile(key, { client, live, random }) {
      if (release === 3) throw new Error('not today');
      const widget = await client.get(Widget, key);
      if (!widget || widget.spec.closed) return;
      const ticket = await live.get(ConfigMap, key);
      const holder = widget.metadata.uid;
      if (!ticket) return void (await client.create({ ...ConfigMap, metadata: key, data: { holder, number: '1' } }));
      if (ticket.data.holder === holder) return;
      const number = String(random.int(release >= 7 && release <= 10 ? 0 : 1, 1));
      await client.update({ ...ticket, data: { holder, number } });
    },
  }));`;

const widget = (name: string, version: number, spec: object) =>
  stored(name, version, { apiVersion: 'example.com/v1', kind: 'Widget', spec });

/** The Widget is closed at 03:01:40, after which no ticket is drawn. */
export const TICKET_LOG = jsonLines([
  audit(10, 'create', widget('cart', 1, {})),
  audit(100, 'update', widget('cart', 2, { closed: true })),
]);

export const NO_ZERO = {
  name: 'no-zero',
  for: { apiVersion: 'v1', kind: 'ConfigMap' },
  expression: 'object.data.number != "0"',
};

/** All that it takes to see a ticket with the number 0. */
export const ZERO_OPTIONS = { whatIf: true, invariants: [NO_ZERO], to: '2025-03-01T03:01:00Z', seed: 2, trials: 2 };

/** Sets a child's text and its own status once, which are two faults under one id. */
export const setOnce = (name: string) => `${TYPES}
  export default { name: '${name}', version: 'v1', for: Widget, async reconcile(key, { client, live }) {
    const widget = await client.get(Widget, key);
    if (!(await live.get(ConfigMap, key))) await client.create({ ...ConfigMap, metadata: key, data: { text: widget.spec.text } });
    if (!widget.status) await client.updateStatus({ ...widget, status: { host: widget.spec.host } });
  } };`;

export const SET_ONCE_LOG = jsonLines(
  [
    { text: 'old', host: 'x' },
    { text: 'new', host: 'x' },
    { text: 'new', host: 'y' },
  ].map((spec) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { namespace: 'shop', name: 'cart' },
    spec,
  })),
);
