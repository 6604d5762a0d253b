import type { Halt } from './machine.js';
import type { Exit } from './sightings.js';

const MOST_STACK_LINES = 100;
const FATAL_LINE = /^(?:panic|fatal error): (.*)/m;

export const KILLED: Exit = { what: 'exit', reason: 'killed', code: 137, message: 'It was killed.' };

interface Circumstances {
  /** What Go's runtime printed since the guest last resumed. */
  lastWords: string;
  /** The limit, if it was reached. */
  refusedPastMb?: number;
  by?: number;
}

export function exitOf({ code, trap }: Halt, { lastWords, refusedPastMb, by }: Circumstances): Exit {
  const exit = { what: 'exit', code, by } as const;
  const fatalMessage = FATAL_LINE.exec(lastWords)?.[1];
  if (fatalMessage === undefined) {
    if (trap) return { ...exit, reason: 'panic', message: messageOfTrap(trap), stack: stackOfTrap(trap) };
    return { ...exit, reason: 'exited', message: `It exited with code ${code}.` };
  }
  const stack = stackIn(lastWords);
  if (fatalMessage === 'endless loop') {
    return { ...exit, reason: 'endless-loop', message: 'It went on computing without ever waiting.', stack };
  }
  if (refusedPastMb !== undefined) {
    return { ...exit, reason: 'out-of-memory', message: `It needed more than ${refusedPastMb} MiB of memory.`, stack };
  }
  return { ...exit, reason: 'panic', message: fatalMessage.replace(/ \[recovered.*\]$/, ''), stack };
}

/** The first goroutine that Go lists is the one that died. */
function stackIn(lastWords: string): string | undefined {
  const stack = /^goroutine \d+ [^]*?(?=\n\n|$(?![^]))/m.exec(lastWords)?.[0];
  return stack?.trimEnd().split('\n').slice(0, MOST_STACK_LINES).join('\n');
}

function messageOfTrap({ name, message }: Error): string {
  return name === 'RangeError' ? 'stack overflow' : message;
}

/** V8 knows the functions, though not their files, and Go's linker puts _ for the signs in their names. */
function stackOfTrap({ stack = '' }: Error): string {
  return Array.from(stack.matchAll(/^\s+at (\S+) \(wasm:/gm), ([, name]) => name).join('\n');
}
