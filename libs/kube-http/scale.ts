import { ApiError, badRequest, type KubeObject } from '#kube';
import type { ApiRequest } from './api-request.js';
import type { Answer, ServerContext } from './context.js';
import { valuesAt } from './json-path.js';
import { existing, keyOf } from './read.js';
import type { ScalePaths } from './resource.js';
import { formatSelector } from './selector-text.js';
import { addressed, patched } from './write.js';

const SCALE = { apiVersion: 'autoscaling/v1', kind: 'Scale' };

/** Every verb of the `scale` subresource. */
export function scale({ cluster }: ServerContext, request: ApiRequest): Answer {
  const { resource, call } = request;
  const paths = resource.scale!;
  const current = existing(cluster, request);
  if (call.verb === 'get') return { object: current, body: scaleOf(current, paths) };
  const wanted = addressed(
    request,
    call.verb === 'update' ? call.body : patched(request, scaleOf(current, paths)),
    SCALE,
  );
  const replicas: unknown = wanted['spec']?.replicas ?? 0;
  if (typeof replicas !== 'number' || !Number.isInteger(replicas)) throw badRequest('spec.replicas must be an integer');
  if (replicas < 0) throw negativeReplicas(call.name!, replicas);
  const change = paths.specReplicasPath
    .split('.')
    .slice(1)
    .reduceRight<unknown>((value, field) => ({ [field]: value }), replicas);
  const { resourceVersion } = wanted.metadata;
  const patch = { ...(change as object), ...(resourceVersion && { metadata: { resourceVersion } }) };
  const object = cluster.patch(resource, keyOf(call), patch, { manager: call.manager, dryRun: call.dryRun });
  return { object, body: scaleOf(object, paths) };
}

function scaleOf(object: KubeObject, paths: ScalePaths): KubeObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const at = (path: string | undefined): unknown => path && valuesAt(object, path)[0];
  return {
    ...SCALE,
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: { replicas: at(paths.specReplicasPath) || undefined },
    status: {
      replicas: at(paths.statusReplicasPath) ?? 0,
      selector: formatSelector(at(paths.labelSelectorPath)) || undefined,
    },
  };
}

function negativeReplicas(name: string, replicas: number): ApiError {
  const message = `Invalid value: ${replicas}: must be greater than or equal to 0`;
  return new ApiError(422, 'Invalid', `Scale.autoscaling "${name}" is invalid: spec.replicas: ${message}`, {
    name,
    group: 'autoscaling',
    kind: 'Scale',
    causes: [{ reason: 'FieldValueInvalid', message, field: 'spec.replicas' }],
  });
}
