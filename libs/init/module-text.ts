export interface ModuleSettings {
  name: string;
  version: string;
  wasm: string;
  args: string[];
  env: Record<string, string>;
  namespace: string;
  actor: string[];
  manifests: string[];
  files: Record<string, string>;
}

const LINE_WIDTH = 120;

/** An ES module. Whatever the manifest holds stays inside a string or a comment. */
export function moduleText(settings: ModuleSettings, comments: string[]): string {
  const fields = Object.entries(settings).filter(([, value]) => Object.keys(value).length > 0);
  const lines = [
    ...comments.map((comment) => `// ${comment.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')}`),
    'export default {',
    ...fields.map(([name, value]) => fieldText(name, value)),
    '};',
  ];
  return `${lines.join('\n')}\n`;
}

function fieldText(name: string, value: ModuleSettings[keyof ModuleSettings]): string {
  if (typeof value === 'string') return `  ${name}: ${quoted(value)},`;
  const [open, close] = Array.isArray(value) ? ['[', ']'] : ['{', '}'];
  const items = Array.isArray(value)
    ? value.map(quoted)
    : Object.entries(value).map(([key, text]) => `${/^[A-Za-z]\w*$/.test(key) ? key : quoted(key)}: ${quoted(text)}`);
  const padding = Array.isArray(value) ? '' : ' ';
  const line = `  ${name}: ${open}${padding}${items.join(', ')}${padding}${close},`;
  if (line.length <= LINE_WIDTH) return line;
  return [`  ${name}: ${open}`, ...items.map((item) => `    ${item},`), `  ${close},`].join('\n');
}

function quoted(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1);
  return `'${escaped.replace(/\\.|'/g, (found) => (found === "'" ? "\\'" : found === '\\"' ? '"' : found))}'`;
}
