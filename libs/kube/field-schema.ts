/** The part of an OpenAPI schema that says how fields are told apart. */
export interface FieldSchema {
  type?: string;
  default?: unknown;
  properties?: Record<string, FieldSchema>;
  additionalProperties?: FieldSchema;
  items?: FieldSchema;
  listType?: 'atomic' | 'set' | 'map';
  /** The fields that identify an item, when `listType` is `map`. */
  listKeys?: string[];
}
