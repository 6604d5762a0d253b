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

/** Whether what a user typed, such as `ingresses` or `Ingress.networking.k8s.io`, names this `groupKind`. */
export function namesKind(typed: string, groupKind: string): boolean {
  const [[typedName, typedGroup], [name, group]] = [split(typed.toLowerCase()), split(groupKind.toLowerCase())];
  return (typedName === name || typedName === pluralOf(name)) && (typedGroup === '' || typedGroup === group);
}
