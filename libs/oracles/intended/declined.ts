import { isMap, type KubeObject } from '#kube';
import { sameItem, type Excuse } from './suspect.js';

// A paused object and a switched-off feature both build nothing from scratch. Only the customary words tell them apart.
const PAUSE = /pause|suspend|frozen|freeze|unmanaged|skip.?reconcil|ignore$/i;
const SWITCH = /reconcil|\bmanaged$|managementState$/i;
const OFF = /^(false|no|off|disabled?|0|)$/i;
const REFUSAL = /invalid|error|fail|reject|unsupported|denied|conflict|forbidden/i;
const VERDICT_FIELD = /^(reason|phase|state|status)$/;

/** A reconciler leaves what it built alone while its object is paused, or has a spec that it turns down. */
export const declined: Excuse = ({ writer, before }, { kind, scratch, actual }) => {
  const item = sameItem(scratch, writer);
  const [fresh, aged] = [scratch, actual].map(({ world }) => item && world.cluster.get(item.ref, item.key));
  if (!fresh || !aged || kind === 'order-dependent') return undefined;
  if (isPaused(fresh)) return `the ${fresh.kind} is paused`;
  const isRefused = before === undefined && reportsRefusal(fresh['status']) && reportsRefusal(aged['status']);
  return isRefused ? `the ${fresh.kind}'s status says that its spec was not accepted` : undefined;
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
