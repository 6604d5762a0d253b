import { posix } from 'node:path';
import type { OwnCode } from './build-info.js';
import type { Message } from './message.js';
import type { SourceLocation } from './sightings.js';

/** Reads a file, a line and a function from three fields. Go names the file by its module's path. */
export function locationIn(message: Message, firstField: number, { modules }: OwnCode): SourceLocation | undefined {
  const path = message.text(firstField);
  const owners = Object.keys(modules).filter((module) => path.startsWith(`${module}/`));
  const [module] = owners.sort((a, b) => b.length - a.length);
  if (module === undefined) return undefined;
  return {
    file: posix.join(modules[module] || '.', path.slice(module.length + 1)),
    line: message.number(firstField + 1),
    function: message.text(firstField + 2).replace(/^[^[(]*\//, ''),
  };
}

/** Leaves out the frames of a deferred function that saw a panic, so that the stack starts where the panic did. */
export function stackOfPanic(stack: string): string {
  return stack.replace(/\n[^]*?\npanic\(.*\n.*\n/, '\n').trimEnd();
}
