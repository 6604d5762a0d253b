/** The text of an audit event, or of its start, with `null` for each body. */
export interface Stripped {
  text: string;
  /** How many brackets of a body are still open at the end of the text. */
  openLevels: number;
}

/** Undefined if the text has no body. */
export function withoutBodies(text: string): Stripped | undefined {
  const bodyStart = /"(?:[rR]equest|[rR]esponse)Object"\s*:\s*(?=[{[])/g;
  let kept = '';
  let position = 0;
  let openLevels = 0;
  while (bodyStart.test(text)) {
    kept += `${text.slice(position, bodyStart.lastIndex)}null`;
    ({ end: position, openLevels } = skipValue(text, bodyStart.lastIndex));
    bodyStart.lastIndex = position;
  }
  return position === 0 ? undefined : { text: kept + text.slice(position), openLevels };
}

function skipValue(text: string, start: number): { end: number; openLevels: number } {
  let openLevels = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (inString && character === '\\') index++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === '{' || character === '[') openLevels++;
    else if (character === '}' || character === ']') openLevels--;
    if (openLevels === 0) return { end: index + 1, openLevels };
  }
  return { end: text.length, openLevels };
}
