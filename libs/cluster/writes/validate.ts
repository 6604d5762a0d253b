import type { KubeObject } from '#kube';
import { invalid } from '../errors.js';
import type { KindModel } from '../kind-model.js';
import { validateMetadata, validateMetadataChange } from '../kinds/metadata.js';
import { Problems } from '../problems.js';

function check(
  model: KindModel,
  object: KubeObject,
  old: KubeObject | undefined,
  isStatus: boolean,
  problems: Problems,
): void {
  validateMetadata(model, object.metadata, old?.metadata, problems);
  if (old) validateMetadataChange(object.metadata, old.metadata, problems);
  (isStatus ? model.rules.validateStatus : model.rules.validate)?.(object, old, problems);
}

/** Throws a 422 for what is wrong with `object`, together with the `problems` found so far. */
export function validate(
  model: KindModel,
  object: KubeObject,
  old: KubeObject | undefined,
  subresource: string | undefined,
  problems: Problems,
): void {
  check(model, object, old, subresource === 'status', problems);
  let { causes } = problems;
  if (causes.length > 0 && old) {
    // A recorded object may break today's rules. Whoever updates it is not to blame for that.
    const inherited = new Problems(true);
    check(model, old, undefined, subresource === 'status', inherited);
    causes = causes.filter(
      ({ field, message }) => !inherited.causes.some((cause) => cause.field === field && cause.message === message),
    );
  }
  if (causes.length > 0) throw invalid(object.apiVersion, object.kind, object.metadata.name ?? '', causes);
}
