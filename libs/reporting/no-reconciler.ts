// The pages import this file, so it must load nothing that needs Node.

/** Stands where a check's report names its reconciler. The name goes into ids, so it must never change. */
export const NO_RECONCILER = { name: '(none)', version: 'none' };

export function isCheck(reconciler: { name: string }): boolean {
  return reconciler.name === NO_RECONCILER.name;
}

/** `NAME@VERSION`, or for a check, what stands in its place in a sentence. */
export function subjectName(reconciler: { name: string; version: string }): string {
  return isCheck(reconciler) ? 'the log' : `${reconciler.name}@${reconciler.version}`;
}
