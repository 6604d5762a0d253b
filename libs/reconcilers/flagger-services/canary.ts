import type { KubeObject, ObjectType } from 'relist/sdk';

export const CANARY = { apiVersion: 'flagger.app/v1beta1', kind: 'Canary' };
export const SERVICE = { apiVersion: 'v1', kind: 'Service' };
export const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
export const DAEMON_SET = { apiVersion: 'apps/v1', kind: 'DaemonSet' };

export function targetNameOf(canary: KubeObject): string | undefined {
  return canary.spec?.targetRef?.name;
}

export function targetTypeOf(canary: KubeObject): ObjectType | undefined {
  return [DEPLOYMENT, DAEMON_SET].find(({ kind }) => kind === canary.spec?.targetRef?.kind);
}

export function serviceNamesOf(canary: KubeObject): string[] {
  const target = targetNameOf(canary);
  return target ? [`${target}-canary`, `${target}-primary`, target] : [];
}

/** Of several Canaries with one target, only the first by name acts, so that they do not undo each other. */
export function isInCharge(canary: KubeObject, neighbours: KubeObject[]): boolean {
  return !neighbours.some(
    (other) => targetNameOf(other) === targetNameOf(canary) && other.metadata.name < canary.metadata.name,
  );
}
