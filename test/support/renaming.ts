// Puts a reconciler behind a translator, so that the engine sees its custom kind, labels and conditions under nonsense names.
import { Random } from '#trial';

const CUSTOM = 'example.com/v1';
const isMap = (value) => value?.constructor === Object;

export function renaming(seed: number) {
  const random = new Random(seed);
  const nonsense = new Map<string, string>();
  const sense = new Map<string, string>();
  const hide = (name: string): string => {
    if (!nonsense.has(name)) nonsense.set(name, `z${random.int(1e6, 1e9).toString(26).replace(/\d/g, 'q')}`);
    sense.set(nonsense.get(name), name);
    return nonsense.get(name);
  };
  const show = (name: string): string => sense.get(name) ?? name;

  const fields = (value, rename) => {
    if (Array.isArray(value)) return value.map((item) => fields(item, rename));
    if (!isMap(value)) return value;
    const isNameOfCondition = (key: string) => [key, show(key)].some((name) => name === 'type' || name === 'reason');
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [
        rename(key),
        isNameOfCondition(key) ? rename(field) : fields(field, rename),
      ]),
    );
  };
  const object = (given, rename, isCustom = given?.apiVersion === CUSTOM) => {
    if (!isMap(given) || !isCustom) return given;
    const { metadata, spec, status } = given;
    const { labels, annotations } = metadata ?? {};
    const parts = { ...given, spec: fields(spec, rename), status: fields(status, rename) };
    const marks = { labels: fields(labels, rename), annotations: fields(annotations, rename) };
    return JSON.parse(JSON.stringify({ ...parts, metadata: metadata && { ...metadata, ...marks } }));
  };

  const reader = (real) => ({
    get: async (...args) => object(await real.get(...args), show),
    list: async (...args) => (await real.list(...args)).map((item) => object(item, show)),
  });
  const overwriting = (write) => async (given) => Object.assign(given, object(await write(object(given, hide)), show));
  const context = ({ client, live, ...rest }) => ({
    ...rest,
    live: reader(live),
    client: {
      ...reader(client),
      create: overwriting(client.create),
      update: overwriting(client.update),
      updateStatus: overwriting(client.updateStatus),
      apply: async (given, options) => object(await client.apply(object(given, hide), options), show),
      patch: async (type, key, patch, options) =>
        object(await client.patch(type, key, object(patch, hide, type.apiVersion === CUSTOM), options), show),
      delete: client.delete,
    },
  });

  return {
    log: (entries) =>
      entries.map((entry) => (entry.object ? { ...entry, object: object(entry.object, hide) } : object(entry, hide))),
    reconciler: (real) => ({
      ...real,
      watches: real.watches?.map((watch) => ({
        ...watch,
        map: (item, ctx) => watch.map(object(item, show), context(ctx)),
      })),
      reconcile: (key, ctx) => real.reconcile(key, context(ctx)),
    }),
    names: nonsense,
  };
}
