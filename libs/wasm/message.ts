import type { Memory } from './memory.js';

const STRING_HEADER_BYTES = 16;

/** A message from go/std/relist/wire, read in place. It is good only until the call that brought it returns. */
export class Message {
  readonly name: string;

  constructor(
    private readonly memory: Memory,
    /** What the calling goroutine works on: 0, or a number that the host gave out. */
    readonly context: number,
    private readonly address: number,
    /** The name counts as field 0. */
    readonly length: number,
    private readonly out: number,
  ) {
    this.name = this.text(0);
  }

  text(field: number): string {
    return this.memory.string(this.address + field * STRING_HEADER_BYTES);
  }

  /** Nothing for an empty field. */
  optional(field: number): string | undefined {
    return this.text(field) || undefined;
  }

  number(field: number): number {
    return Number(this.text(field));
  }

  flag(field: number): boolean {
    return this.text(field) === 'true';
  }

  bytes(field: number): Buffer {
    return Buffer.from(this.memory.slice(this.address + field * STRING_HEADER_BYTES));
  }

  answerNumbers(numbers: readonly number[]): void {
    numbers.forEach((number, place) => this.memory.view.setInt32(this.out + place * 4, number, true));
  }

  /** The guest has made room for `packedSize(fields)` bytes. */
  answerFields(fields: Fields): void {
    const { bytes } = this.memory;
    let at = this.out;
    for (const field of fields) {
      const size =
        typeof field === 'string' ? bytes.write(field, at + 4, Buffer.byteLength(field)) : field.copy(bytes, at + 4);
      bytes.writeUInt32LE(size, at);
      at += 4 + size;
    }
  }
}

/** A message to the guest. The first field names it. */
export type Fields = readonly (string | Buffer)[];

export function packedSize(fields: Fields): number {
  return fields.reduce((size, field) => size + 4 + Buffer.byteLength(field), 0);
}
