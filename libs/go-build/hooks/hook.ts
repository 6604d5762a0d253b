/**
 * One change to a Go package, found in its syntax tree. `code` goes at the start of `function`, unless `call`, `after`,
 * `struct` or `constant` names another place. It becomes one line, so its statements end in semicolons.
 *
 * In `code`, `$receiver`, `$parameter1`, `$result1` and `$argument1` stand for what the source calls them, and `Last` may
 * take the place of a number. `relistsight`, `relistwire` and `relistpod` are the packages under go/std/relist.
 */
export interface Edit {
  package: string;
  /** `name` or `Type.method`. The first that exists is taken. With `call` or `after` it may be left out, for all. */
  function?: string[];
  /** An identifier that the function must have, to tell two versions of it apart. */
  mentions?: string;
  /** Each call of this function is wrapped, as `$call`. Code without `$call` is the function to call instead. */
  call?: string;
  /** The code follows this statement. */
  after?: string;
  /** The code is a new field of this struct. */
  struct?: string;
  /** The code is the new value of this constant. */
  constant?: string;
  code: string;
}

export interface Hook {
  name: string;
  /** What a replay cannot do without it, as the end of "Without it, …". A hook with no such text must match. */
  without?: string;
  /** Earlier hooks that this one builds on. */
  requires?: string[];
  /** One for each shape that the source has had. The first whose edits all match is applied. */
  variants: Edit[][];
}

/** A duration that never passes. */
export const NEVER = '100 * 365 * 24 * time.Hour';
