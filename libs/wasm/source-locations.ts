import { posix } from 'node:path';
import type { OwnCode } from './build-info.js';
import type { Message } from './message.js';
import type { SourceLocation } from './sightings.js';

/** Reads a file, a line and a function from three fields. */
export function locationIn(message: Message, firstField: number, ownCode: OwnCode): SourceLocation | undefined {
  return ownLocation(message.text(firstField), message.number(firstField + 1), message.text(firstField + 2), ownCode);
}

/** The innermost frame that is in the operator's own code. */
export function locationInStack(stack: string, ownCode: OwnCode): SourceLocation | undefined {
  for (const [, name = '', path = '', line] of stack.matchAll(/^(.+)\(.*\)\n\t(\S+):(\d+)/gm)) {
    const location = ownLocation(path, Number(line), name, ownCode);
    if (location) return location;
  }
  return undefined;
}

/** Go names a file by its module's path. */
function ownLocation(path: string, line: number, name: string, { modules }: OwnCode): SourceLocation | undefined {
  const owners = Object.keys(modules).filter((module) => path.startsWith(`${module}/`));
  const [module] = owners.sort((a, b) => b.length - a.length);
  if (module === undefined) return undefined;
  return {
    file: posix.join(modules[module] || '.', path.slice(module.length + 1)),
    line,
    function: name.replace(/^[^[(]*\//, ''),
  };
}

/** Leaves out the frames of a deferred function that saw a panic, so that the stack starts where the panic did. */
export function stackOfPanic(stack: string): string {
  return stack.replace(/\n[^]*?\npanic\(.*\n.*\n/, '\n').trimEnd();
}
