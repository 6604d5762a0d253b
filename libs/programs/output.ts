import { stripVTControlCharacters } from 'node:util';

const TAIL_LINES = 10;
const MAX_LINE_CHARACTERS = 500;
/** What names the cause, best first. A stack trace or a list of flags often follows and pushes it out of sight. */
const CAUSES = [
  /^(panic|fatal error): |flag provided but not defined|unknown (shorthand )?flag|^invalid value .* for flag/,
  /\b(ERROR|FATAL|CRITICAL)\b|level"?[=:]"?(error|fatal)|^[EF]\d{4} |Error\b|\berror\b/,
];

/** Without colours and tabs, and cut to a length that a message can carry. */
export function linesOf(output: string): string[] {
  return stripVTControlCharacters(output)
    .split(/\r?\n/)
    .filter((line) => line.trim())
    .map((line) => line.slice(0, MAX_LINE_CHARACTERS).replaceAll('\t', '  '));
}

/** The line that most likely says why the program ended. */
export function causeIn(lines: string[]): string | undefined {
  return CAUSES.map((pattern) => lines.findLast((line) => pattern.test(line))).find(Boolean);
}

/** The last lines, after the likely cause if they lack it. */
export function tailOf(output: string): string[] {
  const lines = linesOf(output);
  const [cause, tail] = [causeIn(lines), lines.slice(-TAIL_LINES)];
  return cause && !tail.includes(cause) ? [cause, '…', ...tail] : tail;
}

/** A Go client learns from discovery that a kind is missing, so only its own complaint shows that it wanted one. */
export function kindsMissedIn(output: string): string[] {
  const complaints = output.matchAll(
    /no matches for kind \\?"(\w{1,63})\\?" in (?:version|group) \\?"([\w./-]{1,300})\\?"/g,
  );
  return [...new Set(Array.from(complaints, ([, kind, version]) => `${kind} (${version})`))];
}

export function lastLineWith(words: string, output: string): string | undefined {
  return linesOf(output).findLast((line) => line.includes(words));
}
