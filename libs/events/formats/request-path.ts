export interface Target {
  group: string;
  version: string;
  plural: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

/** From the parts of a path after its group and version: `namespaces/shop/pods/web/status`. */
export function targetOfPath(group: string, version: string, parts: string[]): Target | undefined {
  const isScoped = parts[0] === 'namespaces' && parts.length > 2 && parts[2] !== 'status' && parts[2] !== 'finalize';
  const [plural, name, subresource] = isScoped ? parts.slice(2) : parts;
  return plural ? { group, version, plural, namespace: isScoped ? parts[1] : undefined, name, subresource } : undefined;
}

export function targetOfUri(uri: string): Target | undefined {
  const [root, ...parts] = uri.split('?', 1)[0]!.split('/').filter(Boolean).map(decodePart);
  if (root === 'api' && parts[0]) return targetOfPath('', parts[0], parts.slice(1));
  return root === 'apis' && parts[1] ? targetOfPath(parts[0]!, parts[1], parts.slice(2)) : undefined;
}

function decodePart(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** GKE, and some shippers, give the empty group the name that it has in Go. */
export function groupNamed(name: string): string {
  return name === 'core' ? '' : name;
}

export function withoutCore(apiVersion: string): string {
  return apiVersion.startsWith('core/') ? apiVersion.slice('core/'.length) : apiVersion;
}

export function apiVersionOf({ group, version }: Target): string {
  return group ? `${group}/${version}` : version;
}
