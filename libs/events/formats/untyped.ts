import { builtinKindOfResource, builtinKinds, type JsonMap, type ObjectType } from '#kube';
import { mapOf, textOf } from './format.js';
import { apiVersionOf, targetOfUri } from './request-path.js';

const BUNDLE_PATH = /(?:^|\/)cluster-resources\/([a-z-]+)(?:\/[^/]+)?\.json$/;
const BUNDLE_NAMES = new Map([
  ['ingress', 'ingresses'],
  ['pvs', 'persistentvolumes'],
  ['pvcs', 'persistentvolumeclaims'],
]);

/** Items taken out of their List, as in older support bundles, say what they are only by `selfLink` or by their file. */
export function typeOfUntyped(object: JsonMap, file: string): ObjectType | undefined {
  const target = targetOfUri(textOf(mapOf(object.metadata).selfLink) ?? '');
  const linked = target && builtinKindOfResource(target.group, target.plural);
  if (linked) return { apiVersion: apiVersionOf(target), kind: linked.kind };
  const name = BUNDLE_PATH.exec(file)?.[1]?.replaceAll('-', '');
  return name ? builtinKinds.find(({ plural }) => plural === (BUNDLE_NAMES.get(name) ?? name)) : undefined;
}
