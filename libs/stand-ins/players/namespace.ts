import type { KubeObject, ObjectRef } from '#kube';
import { CONFIG_MAP, isOfType, NAMESPACE, SERVICE_ACCOUNT } from '../kinds.js';
import type { Stage } from '../stage.js';

const DEFAULT_ACCOUNT = 'default';
const ROOT_CA = 'kube-root-ca.crt';

/** For a reconciler that parses it. It is valid from 1970 to 2200, has signed nothing, and its key was never kept. */
const CERTIFICATE = `-----BEGIN CERTIFICATE-----
MIIBLDCB1KADAgECAgEBMAoGCCqGSM49BAMCMBUxEzARBgNVBAMMCmt1YmVybmV0
ZXMwIBcNNzAwMTAxMDAwMDAwWhgPMjIwMDAxMDEwMDAwMDBaMBUxEzARBgNVBAMM
Cmt1YmVybmV0ZXMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAAS6wxO84j3Fsoxw
a/PcerpjYJ8E6SqYng/gfITGQNNrE07MMExx0QHUBXmqbSCrz7DI2ZMwSNN34dAq
LXiZmCgboxMwETAPBgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIAz+
h+Qd33RRnsboX/FTT96pcv3T9xcShGA+ZHcepH1GAiBn9gZ5kyOBz038MsCsRw8D
joXxqhorhdFVNbcHV/qfwA==
-----END CERTIFICATE-----
`;

/** Gives a namespace what every namespace has. */
export function playNamespace(stage: Stage, { metadata: { name: namespace } }: KubeObject): void {
  stage.create({ ...SERVICE_ACCOUNT, metadata: { namespace, name: DEFAULT_ACCOUNT } });
  stage.create({ ...CONFIG_MAP, metadata: { namespace, name: ROOT_CA }, data: { 'ca.crt': CERTIFICATE } });
}

/** The namespace, if this is one of the objects that it must have. */
export function namespaceDefaultedBy(object: KubeObject): ObjectRef | undefined {
  const { namespace, name } = object.metadata;
  const isDefault =
    (isOfType(object, SERVICE_ACCOUNT) && name === DEFAULT_ACCOUNT) ||
    (isOfType(object, CONFIG_MAP) && name === ROOT_CA);
  return isDefault && namespace ? { ...NAMESPACE, name: namespace } : undefined;
}
