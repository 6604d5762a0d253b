import { formatKey, type ObjectKey, type ObjectType } from '#kube';
import type { OwnCode } from './build-info.js';
import type { GuestHooks } from './hooks.js';
import type { Message } from './message.js';
import type { CachedItem, CachedList } from './sightings.js';
import { locationIn } from './source-locations.js';

const FIRST_ITEM_FIELD = 10;
const NAMESPACE_INDEX = 'namespace';

/** The reverse of `formatKey`. Text that is no key at all becomes a name. */
export function parseKey(text: string): ObjectKey {
  const slash = text.indexOf('/');
  return slash > 0 ? { namespace: text.slice(0, slash), name: text.slice(slash + 1) } : { name: text };
}

export function keyIn(message: Message, firstField: number): ObjectKey {
  const namespace = message.text(firstField);
  const name = message.text(firstField + 1);
  return namespace ? { namespace, name } : { name };
}

/** Answers a `list` message with the places of the items to return. There is no List to report without a type. */
export function answerList(
  message: Message,
  source: { type?: ObjectType; by?: number },
  hooks: GuestHooks,
  ownCode: OwnCode,
): { count: number; list?: CachedList } {
  const offered = new Map<string, { item: CachedItem; place: number }>();
  for (let field = FIRST_ITEM_FIELD; field < message.length; field += 3) {
    const item = { ...keyIn(message, field), resourceVersion: message.text(field + 2) };
    offered.set(formatKey(item), { item, place: (field - FIRST_ITEM_FIELD) / 3 });
  }
  let chosen = [...offered].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
  const items = chosen.map(({ item }) => item);
  const list = source.type && describeList(message, source.type, source.by, items, ownCode);
  const order = list && hooks.orderCachedList?.(list);
  if (order) chosen = [...new Set(order.map(formatKey))].flatMap((key) => offered.get(key) ?? []);
  message.answerNumbers(chosen.map(({ place }) => place));
  return { count: chosen.length, list: list && { ...list, items: chosen.map(({ item }) => item) } };
}

function describeList(
  message: Message,
  type: ObjectType,
  by: number | undefined,
  items: CachedItem[],
  ownCode: OwnCode,
): CachedList {
  const index = { name: message.text(5), value: message.text(6) };
  const isByNamespace = index.name === NAMESPACE_INDEX;
  return {
    what: 'cached-list',
    by,
    type,
    namespace: message.optional(2) ?? (isByNamespace ? index.value : undefined),
    labelSelector: message.optional(3),
    fieldSelector: message.optional(4),
    index: index.name && !isByNamespace ? index : undefined,
    items,
    location: locationIn(message, 7, ownCode),
  };
}
