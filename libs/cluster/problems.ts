import { equal, type NameRule, type StatusCause } from '#kube';

const show = (value: unknown): string => JSON.stringify(value ?? null);

/** Collects what is wrong with an object, as the causes of a 422. */
export class Problems {
  readonly causes: StatusCause[] = [];

  /** A stored object is checked without a write, so no rule about writes applies to it. */
  constructor(readonly isOfStoredObject = false) {}

  add(reason: string, field: string, summary: string, detail?: string): void {
    this.causes.push({ reason, message: detail ? `${summary}: ${detail}` : summary, field });
  }

  required(field: string, detail?: string): void {
    this.add('FieldValueRequired', field, 'Required value', detail);
  }

  invalid(field: string, value: unknown, detail: string): void {
    this.add('FieldValueInvalid', field, `Invalid value: ${show(value)}`, detail);
  }

  forbidden(field: string, detail: string): void {
    this.add('FieldValueForbidden', field, 'Forbidden', detail);
  }

  duplicate(field: string, value: unknown): void {
    this.add('FieldValueDuplicate', field, `Duplicate value: ${show(value)}`);
  }

  notFound(field: string, value: unknown): void {
    this.add('FieldValueNotFound', field, `Not found: ${show(value)}`);
  }

  tooLong(field: string, maxBytes: number): void {
    this.add(
      'FieldValueTooLong',
      field,
      'Too long',
      `may not be more than ${maxBytes} ${maxBytes === 1 ? 'byte' : 'bytes'}`,
    );
  }

  tooMany(field: string, count: number, max: number): void {
    this.add(
      'FieldValueTooMany',
      field,
      `Too many: ${count}`,
      `must have at most ${max} ${max === 1 ? 'item' : 'items'}`,
    );
  }

  /** An absent value passes this check, like `name`, `range` and `notNegative`. */
  oneOf(field: string, value: unknown, supported: readonly unknown[]): void {
    if (value === undefined || supported.includes(value) || supported.some((choice) => equal(choice, value))) return;
    const choices = supported.map((choice) => show(typeof choice === 'string' ? choice : show(choice))).join(', ');
    this.add('FieldValueNotSupported', field, `Unsupported value: ${show(value)}`, `supported values: ${choices}`);
  }

  name(field: string, value: string | undefined, rule: NameRule): void {
    if (value !== undefined) for (const problem of rule(value)) this.invalid(field, value, problem);
  }

  range(field: string, value: number | undefined, min: number, max: number): void {
    if (value === undefined || (value >= min && value <= max)) return;
    this.invalid(field, value, `must be between ${min} and ${max}, inclusive`);
  }

  notNegative(field: string, value: number | undefined): void {
    if (value !== undefined && value < 0) this.invalid(field, value, 'must be greater than or equal to 0');
  }

  immutable(field: string, value: unknown, before: unknown): void {
    if (!equal(value, before)) this.invalid(field, value, 'field is immutable');
  }
}
