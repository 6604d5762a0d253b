import type { JsonMap } from '#kube';

export type Outcome =
  | { value: unknown; error?: undefined }
  | {
      value?: undefined;
      error: string;
      /** A field that is not there; a value of the wrong type for a function or operator; or anything else. */
      cause: 'absent-field' | 'wrong-type' | 'other';
    };

export interface ClusterReader {
  get(apiVersion: string, kind: string, namespace: string, name: string): unknown;
  list(apiVersion: string, kind: string, namespace: string): unknown;
}

export interface Rule {
  /** What works here but not in Kubernetes. A pattern that is computed adds its warning when it is first used. */
  readonly warnings: readonly string[];
  evaluate(variables: { object: unknown; input: unknown; cluster: ClusterReader }): Outcome;
}

export interface ValidationInput {
  self: unknown;
  oldSelf: unknown;
  /** The OpenAPI schema of both, which gives their types. */
  schema: JsonMap;
  optionalOldSelf: boolean;
}

export interface Validation {
  readonly usesOldSelf: boolean;
  evaluate(input: ValidationInput): Outcome;
}
