// Text from a log goes only into code. Escaping punctuation is not enough, because trackers make links of bare URLs,
// and notices of @names, after they have parsed the Markdown.

const MAX_VALUE_LENGTH = 2000;

/** On one line, with control characters and those that reorder text spelled out. */
export function oneLine(text: string, maxLength = MAX_VALUE_LENGTH): string {
  const cut = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return cut.replace(/[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.codePointAt(0)!.toString(16).padStart(4, '0')}`,
  );
}

function backticksAround(text: string, atLeast: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(atLeast, longest + 1));
}

export function code(text: string): string {
  const line = oneLine(text) || ' ';
  const ticks = backticksAround(line, 1);
  const padding = line.includes('`') ? ' ' : '';
  return ticks + padding + line + padding + ticks;
}

export function codeBlock(lines: string[], language = 'text'): string {
  const text = lines.map((line) => oneLine(line)).join('\n');
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}
