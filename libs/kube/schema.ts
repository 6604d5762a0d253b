import type { FieldSchema } from './field-schema.js';

/** What the API server needs to know of a field: OpenAPI, with Kubernetes' extensions under plain names. */
export interface Schema extends FieldSchema {
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  /** The Go type of a built-in structure, such as `core.v1.Container`. */
  ref?: string;
  format?: string;
  intOrString?: boolean;
  nullable?: boolean;
  mapType?: 'atomic' | 'granular';
  keepsUnknown?: boolean;
  /** `''`, `0`, `false`, `[]` and `{}` are stored as absent. */
  dropsEmpty?: boolean;
  /** What the server returns when the field is absent, because Go has no way to leave it out. */
  zero?: unknown;
  /** A strategic patch merges this list, by `patchKey` if its items are structures. */
  patchMerges?: boolean;
  patchKey?: string;
}
