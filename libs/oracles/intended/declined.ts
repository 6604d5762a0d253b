import { isMap, type KubeObject } from '#kube';
import type { Excuse } from './excuse.js';

// A paused object and a switched-off feature both build nothing from scratch. Only the customary words tell them apart.
const PAUSE = /pause|suspend|frozen|freeze|unmanaged|skip.?reconcil|ignore$/i;
const SWITCH = /reconcil|\bmanaged$|managementState$/i;
const OFF = /^(false|no|off|disabled?|0|)$/i;
const REFUSAL =
  /invalid|error|fail|reject|unsupported|denied|conflict|forbidden|immutable|not.?(supported|allowed)|cannot/i;
const FINISHED = /^(Completed?|Succeeded)$/;
const VERDICT_FIELD = /^(reason|phase|state|status)$/;

/** A reconciler leaves what it built alone while its object is paused, finished, or has a spec that it turns down. */
export const declined: Excuse = (difference, { kind, scratch, actual }) => {
  const { key, before, after } = difference;
  const fresh = scratch.objectOf(key);
  const aged = actual.objectOf(key);
  if (!fresh || !aged || kind === 'order-dependent') return undefined;
  if (isPaused(fresh)) return `the ${fresh.kind} is paused`;
  const refusal = `the ${fresh.kind}'s status says that its spec was not accepted`;
  if (before === undefined)
    return reportsRefusal(fresh['status']) && reportsRefusal(aged['status']) ? refusal : undefined;
  if (after === undefined) return undefined;

  const changes = actual.writesTo(key.id);
  const editedAt = changes.findLast(({ by }) => !by)?.position ?? -1;
  const writtenAt = actual.lastWrite(difference)?.position ?? -1;
  if (writtenAt > editedAt) {
    const isOver = [fresh, aged].every(({ status }) => FINISHED.test(String(status?.phase)));
    return isOver ? `the ${fresh.kind} has run to completion` : undefined;
  }
  const refusedEdit = changes.findLast(
    (write) =>
      write.position > writtenAt &&
      !reportsRefusal(write.before?.['status']) &&
      reportsRefusal(write.after?.['status']),
  );
  return kind === 'history-dependent' && refusedEdit && reportsRefusal(aged['status']) ? refusal : undefined;
};

function isPaused({ metadata, spec }: KubeObject): boolean {
  const settings = [metadata.annotations, metadata.labels, spec].flatMap((map) =>
    isMap(map) ? Object.entries(map) : [],
  );
  const marks = new Set(Object.keys({ ...metadata.annotations, ...metadata.labels }));
  return settings.some(([name, value]) => {
    if (typeof value === 'object') return false;
    // An annotation or label may speak by being there at all.
    const isOff = OFF.test(String(value)) && !(value === '' && marks.has(name));
    return PAUSE.test(name) ? !isOff : SWITCH.test(name) && (isOff || PAUSE.test(String(value)));
  });
}

function reportsRefusal(status: unknown): boolean {
  if (Array.isArray(status)) return status.some(reportsRefusal);
  if (!isMap(status)) return false;
  if (status['status'] === 'False' && /^(Valid|Accepted)/.test(String(status['type']))) return true;
  return Object.entries(status).some(([name, value]) =>
    typeof value === 'string'
      ? REFUSAL.test(VERDICT_FIELD.test(name) ? value : value && name)
      : name === 'conditions' && reportsRefusal(value),
  );
}
