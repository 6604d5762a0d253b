import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { limits } from '#limits';
import { isDeeperThan } from './bounds.js';
import { parseJson } from './syntax/syntax.js';

export interface Hider {
  /** Hides the Secrets in a value that a text held, in place. */
  inside(value: object): unknown;
  /** Stands for a whole text. */
  hash(text: string): string;
}

// The word in base64, at each of its three alignments.
const ENCODED_WORD = /U2VjcmV0|NlY3Jld|TZWNyZX/;
const SECRET_WORD = new RegExp(`\\bSecret(List)?\\b|${ENCODED_WORD.source}`);
const SECRET_KIND = /kind\W{1,80}Secret(List)?\b/;
const VALUES_KEY = /\b(data|stringData)[\\"' ]*:/;
const DOCUMENT_START = /^(---.*\n)/m;

// Few logs have YAML inside their objects, and the others should not wait for its parser to load.
const loadYaml = (): typeof Yaml => createRequire(import.meta.url)('yaml') as typeof Yaml;

/** A quick test of a whole body, which spares most of them the search. */
export function mentionsSecret(json: string): boolean {
  return SECRET_WORD.test(json);
}

/** Whether the text spells out a Secret with values, in any notation. */
export function spellsSecret(text: string): boolean {
  return SECRET_KIND.test(text) && VALUES_KEY.test(text);
}

/** Hides the Secrets that a text holds as JSON, YAML or base64. The rest of it stays as it is, where it can be told apart. */
export function hideInText(text: string, hider: Hider): string {
  if (spellsSecret(text)) {
    const documents = text.split(DOCUMENT_START);
    return documents.map((document) => (spellsSecret(document) ? hideInDocument(document, hider) : document)).join('');
  }
  const isEncoded = ENCODED_WORD.test(text) && !/[^\w+/=\r\n-]/.test(text);
  return isEncoded && spellsSecret(Buffer.from(text, 'base64').toString()) ? hider.hash(text) : text;
}

function hideInDocument(text: string, hider: Hider): string {
  const json = parseJson(text);
  const value = json ?? parseYaml(text);
  // A template or a script, say. Nothing tells where its values end.
  if (typeof value !== 'object' || value === null || isDeeperThan(value, limits.nesting())) {
    return hider.hash(text) + (text.endsWith('\n') ? '\n' : '');
  }
  const original = JSON.stringify(value);
  const hidden = hider.inside(value);
  if (JSON.stringify(hidden) === original) return text;
  return json ? JSON.stringify(hidden) : loadYaml().stringify(hidden, { lineWidth: 0 });
}

function parseYaml(text: string): unknown {
  try {
    return loadYaml().parse(text, { logLevel: 'error', maxAliasCount: 0 });
  } catch {
    return undefined;
  }
}

const VALUE_START = /(?<=value): |[{]|map\[|, error found|denied (the )?request\b|(?<=: )"/;
const QUOTED = /(?<!\w)(["'`])(.*?)(\1|$)/gs;
// The server's words for what was asked, by whom, and which rule refused it.
const BEFORE_A_NAME = /(^\S+|\b(User|resource|group|namespace|version|webhook|\w*Policy|policy|binding|on \S+)) $/;

/** A refusal may quote what was sent, so only the part before any value, or any quotation but a name, is kept. */
export function withoutSecretValues(message: string): string {
  const quotation = [...message.matchAll(QUOTED)].find(({ index }) => !BEFORE_A_NAME.test(message.slice(0, index)));
  const starts = [message.search(VALUE_START), quotation?.index ?? -1].filter((index) => index >= 0);
  if (starts.length === 0) return message;
  return `${message.slice(0, Math.min(...starts)).trimEnd()} (the rest is hidden, as it may quote the Secret)`;
}
