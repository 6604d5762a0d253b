import { printable } from '#events';
import { InputError } from '#limits';
import { kindsMissedIn, tailOf } from './output.js';
import type { Traffic } from './traffic.js';

/** An error for a program that does not get going. It ends with what the program last said. */
export function startFailure(message: string, output: string, { unserved, lastMissing }: Traffic): InputError {
  const lines = tailOf(output).map((line) => `\n  ${printable(line)}`);
  const kinds = [...kindsMissedIn(output), ...unserved].slice(0, 3).map(printable).join(', ');
  return new InputError(
    message +
      (kinds ? ` It asked for ${kinds}, which the cluster does not serve: list its CRDs in \`manifests\`.` : '') +
      (lastMissing ? ` It looked for ${printable(lastMissing)}: if it needs that, add it to \`manifests\`.` : '') +
      (lines.length > 0 ? ` Its output ends:${lines.join('')}` : ' It printed nothing.'),
  );
}
