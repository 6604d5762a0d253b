// `expect` entries, as they are checked and as they are suggested.
import { groupKind } from '#kube';
import type { Declaration, Finding } from '#oracles';
import type { Expectation } from '#sdk';
import { celInvariant } from './cel-invariant.js';

/** Kinds, and causes of other kinds. */
const MAY_BE_MEANT = new Set([
  'history-dependent',
  'unreverted-drift',
  'overwritten',
  'lifted',
  'control-plane',
  'redrawn',
  'transient',
]);
const NO_CLUSTER = { get: () => null, list: () => [] };

/** Throws an InputError if `when` does not compile. An object on which it cannot be evaluated is not covered. */
export function declarationOf(entry: Expectation): Declaration {
  if (entry.when === undefined) return entry;
  const rule = celInvariant({ name: 'when', for: entry.for ?? { apiVersion: '', kind: '' }, expression: entry.when });
  return {
    ...entry,
    holdsFor(object) {
      try {
        return object !== undefined && rule.check(object, { input: null, cluster: NO_CLUSTER }) === undefined;
      } catch {
        return false;
      }
    },
  };
}

export function describeExpectation({ kind, cause, for: type, path, when }: Expectation): string {
  return [cause ? `${kind}/${cause}` : kind, type && `for ${groupKind(type)}`, path, when && `when ${when}`]
    .filter(Boolean)
    .join(' ');
}

/** The entry that would accept the findings, if a correct reconciler could have them. */
export function suggestedFor(findings: readonly Finding[]): Expectation | undefined {
  const [first] = findings;
  if (!first) return undefined;
  if (first.severity === 'error' && !MAY_BE_MEANT.has(first.kind) && !MAY_BE_MEANT.has(first.cause)) return undefined;
  const ref = first.changes[0]?.object ?? first.subject;
  const paths = findings.flatMap(({ changes }) =>
    changes.filter(({ object }) => object.kind === ref?.kind).map(({ path }) => path),
  );
  return {
    kind: first.kind,
    for: ref && { apiVersion: ref.apiVersion, kind: ref.kind },
    path: commonAncestor(paths) || undefined,
    reason: 'Say why this is meant.',
  };
}

/** A path stops short of any item of a list, whose key may be another next time. */
function commonAncestor(paths: readonly string[]): string {
  const [first = [], ...others] = paths.map(
    (path) => path.replace(/\[(?!").*/, '').match(/\["(?:[^"\\]|\\.)*"\]|\.?[^.[]+/g) ?? [],
  );
  const length = first.findIndex((step, index) => others.some((other) => other[index] !== step));
  return first.slice(0, length < 0 ? undefined : length).join('');
}
