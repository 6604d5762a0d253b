// The parent's `externalName` is borrowed: it points at the child for as long as there is one, and is then given back.
import type { KubeObject } from 'relist/sdk';
import { OPERATOR_NAMESPACE } from './egress.js';

const CHILD_DOMAIN = `.${OPERATOR_NAMESPACE}.svc.cluster.local`;
const ORIGINAL = 'tailscale.com/original-external-name';
/** The customary value, which needs no annotation to remember it. */
const PLACEHOLDER = 'placeholder';

function pointsAtAChild({ spec }: KubeObject): boolean {
  return spec.externalName?.endsWith(CHILD_DOMAIN) ?? false;
}

/** Changes `service` in memory, and says whether it now needs an update. */
export function pointAt(service: KubeObject, childName: string): boolean {
  const { metadata, spec } = service;
  if (spec.externalName === childName + CHILD_DOMAIN) return false;
  if (!pointsAtAChild(service)) {
    if (spec.externalName === PLACEHOLDER) delete metadata.annotations?.[ORIGINAL];
    else metadata.annotations = { ...metadata.annotations, [ORIGINAL]: spec.externalName };
  }
  spec.externalName = childName + CHILD_DOMAIN;
  return true;
}

export function restoreExternalName(service: KubeObject): void {
  const { annotations } = service.metadata;
  if (pointsAtAChild(service)) service.spec.externalName = annotations?.[ORIGINAL] ?? PLACEHOLDER;
  delete annotations?.[ORIGINAL];
}
