import { isMap } from '#kube';
import { canonicalTime } from '../time.js';
import { listOf, mapOf, textOf, type Format } from './format.js';
import { isLive, keepObject } from './objects.js';

const TYPES = /^(ADDED|MODIFIED|DELETED|BOOKMARK|ERROR)$/;

/** `{ type, object }`. `relist record` adds `time`, `listed` and `kinds`, and a file written by hand may add `actor`. */
export const readWatchEvent: Format = (event, sink) => {
  // Go's `watch.Event` has capitals, and Python's client keeps what the server sent in `raw_object`.
  const stated = event.type ?? event.Type;
  if (typeof stated !== 'string') return false;
  const object = event.raw_object ?? event.object ?? event.Object;
  const type = stated.trim().toUpperCase();
  if (!isMap(object)) {
    if (!TYPES.test(type) || !('object' in event)) return false;
    sink.damaged('the watch event has no object');
    return true;
  }
  const time = canonicalTime(event.time ?? event.timestamp);
  if (!TYPES.test(type)) {
    if (!isMap(object.metadata)) return false;
    sink.damaged('the type of a watch event must be ADDED, MODIFIED, DELETED, BOOKMARK or ERROR');
  } else if (type === 'BOOKMARK' || type === 'ERROR') {
    sink.recognise('watch', time);
    sink.skip(type === 'BOOKMARK' ? 'bookmark' : 'watch-error');
    if (type === 'BOOKMARK')
      sink.heartbeat(
        time,
        listOf(event.kinds).flatMap((kind) => textOf(kind) ?? []),
      );
    else sink.warn(`the watch failed (${Number(object.code) || 'no code'}), so changes may be missing`);
  } else {
    const known = { time, actor: textOf(event.actor ?? mapOf(event.user).username ?? event.user) };
    if (!isLive(object)) {
      keepObject(object, { ...known, source: 'manifests', operation: type === 'DELETED' ? 'delete' : 'update' }, sink);
    } else if (event.listed === true && type !== 'DELETED') {
      keepObject(object, { ...known, source: 'watch', operation: 'update', listed: true }, sink);
    } else {
      const operation = type === 'ADDED' ? 'create' : type === 'MODIFIED' ? 'update' : 'removed';
      keepObject(object, { ...known, source: 'watch', operation }, sink);
    }
  }
  return true;
};
