import { builtinKinds, groupKind } from '#kube';

/** The plural that Kubernetes' own tools would guess for a kind. */
export function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints') return name;
  if (/(s|x|z|ch|sh)$/.test(name)) return `${name}es`;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}

/** A kind whose `pluralOf` is this plural, for when nothing in a log spells the kind out. */
export function guessKind(plural: string): string {
  const singular = plural.replace(/ies$/, 'y').replace(/(?<=ss|x|ch|sh|us)es$|(?<!s)s$/, '');
  return singular.charAt(0).toUpperCase() + singular.slice(1);
}

function split(groupKind: string): [name: string, group: string] {
  const dot = groupKind.indexOf('.');
  return dot < 0 ? [groupKind, ''] : [groupKind.slice(0, dot), groupKind.slice(dot + 1)];
}

/** Whether two `groupKind`s are one kind, although either may have been guessed from a plural. */
export function sameKind(a: string, b: string): boolean {
  const [[aName, aGroup], [bName, bGroup]] = [split(a), split(b)];
  return aGroup === bGroup && (pluralOf(aName) === pluralOf(bName) || aName.toLowerCase() === bName.toLowerCase());
}

/**
 * Whether what a user typed names this `groupKind`, as kubectl would take it: `Ingress`, `ingresses`, `ing`,
 * `ing.networking.k8s.io` or `ingresses.v1.networking.k8s.io`.
 */
export function namesKind(typed: string, kind: string, otherNames: readonly string[] = []): boolean {
  const [typedName, typedGroup] = split(typed.toLowerCase());
  const [name, group] = split(kind.toLowerCase());
  const shortNames = builtinKinds.find((builtin) => groupKind(builtin) === kind)?.shortNames ?? [];
  const isGroup = typedGroup === '' || typedGroup === group || typedGroup.replace(/^v\d\w*\.?/, '') === group;
  return isGroup && [name, pluralOf(name), ...shortNames, ...otherNames].includes(typedName);
}
