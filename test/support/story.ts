import { historyOfText } from '#events';
import { replay, type ReplayOptions, type Report } from '#replay';
import type { Context, KubeObject, ObjectKey, Reconciler } from '#sdk';

export const Widget = { apiVersion: 'example.com/v1', kind: 'Widget' };
export const ConfigMap = { apiVersion: 'v1', kind: 'ConfigMap' };
export const Source = { apiVersion: 'example.com/v1', kind: 'Source' };
export const Deployment = { apiVersion: 'apps/v1', kind: 'Deployment' };
export const Service = { apiVersion: 'v1', kind: 'Service' };

export const named = (name: string, metadata = {}) => ({ namespace: 'shop', name, ...metadata });
export const widget = (name: string, spec = {}, metadata = {}) => ({
  ...Widget,
  metadata: named(name, metadata),
  spec,
});
export const source = (name: string, value: string, metadata = {}) => ({
  ...Source,
  metadata: named(name, metadata),
  spec: { value },
});
export const configMap = (name: string, data = {}) => ({ ...ConfigMap, metadata: named(name), data });
export const deployment = (owner: KubeObject) => {
  const labels = { app: owner.metadata.name };
  const containers = [{ name: 'main', image: `example.com/app:${owner.spec.size}` }];
  return {
    ...Deployment,
    metadata: named(owner.metadata.name, ownedBy(owner)),
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
};
export const deleted = (object: object) => ({ type: 'DELETED', object });

export const logOf = (events: object[]) => events.map((event) => JSON.stringify(event)).join('\n');

/** Replays hand-written events through a reconciler of Widgets. */
export async function tell(events: object[], reconciler: Partial<Reconciler>, options: ReplayOptions = {}) {
  const history = await historyOfText(logOf(events), 'story.jsonl');
  return replay(history, { name: 'widgets', for: Widget, ...reconciler } as Reconciler, { trials: 60, ...options });
}

/** Such as `error missed-reconcile/no-watch a,b`. */
export const outline = ({ divergences }: Report) =>
  divergences.map(
    ({ severity, kind, cause, subjects }) => `${severity} ${kind}/${cause} ${subjects.map(({ name }) => name)}`,
  );

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: KubeObject) => ({
  ownerReferences: [{ apiVersion, kind, name, uid: uid!, controller: true }],
});

/** A `reconcile` that runs only while its Widget exists. */
export const ifPresent =
  (body: (object: KubeObject, ctx: Context) => ReturnType<Reconciler['reconcile']>) =>
  async (key: ObjectKey, ctx: Context) => {
    const object = await ctx.client.get(Widget, key);
    return object ? body(object, ctx) : undefined;
  };

/** Keeps the Widget's own ConfigMap at `data`, which may be worked out from what it holds now. */
export async function keepChild(
  owner: KubeObject,
  { client, live }: Context,
  data: object | ((old: Record<string, string>) => object),
) {
  const child = await live.get(ConfigMap, owner.metadata);
  const wanted = typeof data === 'function' ? data(child?.data ?? {}) : data;
  if (child) await client.update({ ...child, data: wanted });
  else await client.create({ ...ConfigMap, metadata: named(owner.metadata.name, ownedBy(owner)), data: wanted });
}

/** Copies the value of the Source that a Widget names into its ConfigMap. */
export const copySource = ifPresent(async (object, ctx) => {
  const input = await ctx.client.get(Source, named(object.spec.source));
  await keepChild(object, ctx, { value: input?.spec.value ?? 'none' });
});

export const usersOf = async ({ metadata }: KubeObject, reader: Context['live']) =>
  (await reader.list(Widget, { namespace: metadata.namespace }))
    .filter(({ spec }) => spec.source === metadata.name)
    .map((user) => named(user.metadata.name));

export const watchSources = { ...Source, map: (object: KubeObject, ctx: Context) => usersOf(object, ctx.client) };
export const generationChanged = ({ object, old }: { object: KubeObject; old?: KubeObject }) =>
  object.metadata.generation !== old?.metadata.generation;
