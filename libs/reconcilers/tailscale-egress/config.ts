// The ConfigMap from which a ProxyGroup's proxies learn where each port leads. All of its Services share it.
import { equal, type Context, type KubeObject, type ObjectKey } from 'relist/sdk';
import { CONFIG_MAP, OPERATOR_NAMESPACE, type Egress } from './egress.js';

export interface Entry {
  tailnetTarget: Egress['tailnetTarget'];
  ports: { protocol: string; matchPort: number; targetPort: number }[];
}

const SUFFIX = '-egress-config';
const KEY = 'egress-services';

export function groupOfConfig({ metadata: { namespace, name } }: KubeObject): string | undefined {
  return namespace === OPERATOR_NAMESPACE && name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : undefined;
}

export function entriesOf(config: KubeObject): Record<string, Entry> {
  const text = Buffer.from(config.binaryData?.[KEY] ?? '', 'base64').toString();
  try {
    return text ? JSON.parse(text) : {};
  } catch (cause) {
    throw new Error(`${KEY} in ConfigMap ${config.metadata.name} is not JSON`, { cause });
  }
}

/** Sets the parent's entry, or removes it. */
export async function writeEntry(ctx: Context, config: KubeObject, parent: ObjectKey, entry?: Entry): Promise<void> {
  const name = `${parent.namespace}-${parent.name}`;
  const entries = entriesOf(config);
  if (equal(entries[name], entry)) return;
  // Sorted, so that the text does not depend on which Service came first.
  const sorted = Object.entries({ ...entries, [name]: entry }).sort(([a], [b]) => (a < b ? -1 : 1));
  const text = JSON.stringify(Object.fromEntries(sorted));
  config.binaryData = { ...config.binaryData, [KEY]: Buffer.from(text).toString('base64') };
  await ctx.client.update(config);
}

/** Removes the parent's entry from every ProxyGroup but `group`, and returns that group's ConfigMap if it exists. */
export async function leaveOtherGroups(
  ctx: Context,
  parent: ObjectKey,
  group?: string,
): Promise<KubeObject | undefined> {
  let own: KubeObject | undefined;
  for (const config of await ctx.live.list(CONFIG_MAP, { namespace: OPERATOR_NAMESPACE })) {
    const owner = groupOfConfig(config);
    if (owner === undefined) continue;
    if (owner === group) own = config;
    else await writeEntry(ctx, config, parent);
  }
  return own;
}
