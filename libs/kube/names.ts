/** Says what is wrong with a name, in kube-apiserver's words. Nothing means that it is valid. */
export type NameRule = (name: string) => readonly string[];

const VALID: readonly string[] = [];

function rule(maxLength: number, pattern: string, words: string, examples: string[], unit = 'characters'): NameRule {
  const regex = new RegExp(`^(?:${pattern})$`);
  const quoted = examples.map((example) => `'${example}', `).join(' or ');
  const mismatch = `${words} (e.g. ${quoted}regex used for validation is '${pattern}')`;
  return (name) => {
    const tooLong = name.length > maxLength;
    if (regex.test(name)) return tooLong ? [`must be no more than ${maxLength} ${unit}`] : VALID;
    return tooLong ? [`must be no more than ${maxLength} ${unit}`, mismatch] : [mismatch];
  };
}

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const QUALIFIED = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const ENDS = 'must start and end with an alphanumeric character';

export const dnsSubdomain = rule(
  253,
  `${LABEL}(\\.${LABEL})*`,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ENDS}`,
  ['example.com'],
);

const undottedLabel = rule(
  63,
  LABEL,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ENDS}`,
  ['my-name', '123-abc'],
);

export const dnsLabel: NameRule = (name) => {
  const problems = undottedLabel(name);
  if (problems.length === 0 || !name.includes('.') || dnsSubdomain(name).length > 0) return problems;
  return [...problems.slice(0, -1), 'must not contain dots'];
};

export const dns1035Label = rule(
  63,
  '[a-z]([-a-z0-9]*[a-z0-9])?',
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  ['my-name', 'abc-123'],
);

export const labelValue = rule(
  63,
  `(${QUALIFIED})?`,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and ${ENDS}`,
  ['MyValue', 'my_value', '12345'],
);

export const configKey = rule(
  253,
  '[-._a-zA-Z0-9]+',
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  ['key.name', 'KEY_NAME', 'key-name'],
);

const namePart = rule(63, QUALIFIED, `must consist of alphanumeric characters, '-', '_' or '.', and ${ENDS}`, [
  'MyName',
  'my.name',
  '123-abc',
]);

/** A cluster uses the same few label keys over and over. */
const validNames = new Set<string>();
const MAX_VALID_NAMES = 1000;

/** A label key or a finalizer: `name`, or `example.com/name`. */
export const qualifiedName: NameRule = (text) => {
  if (validNames.has(text)) return VALID;
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  if (name.includes('/')) {
    return [
      `a qualified name ${namePart('/')[0]} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  }
  const ofPrefix = slash < 0 ? VALID : slash === 0 ? ['must be non-empty'] : dnsSubdomain(text.slice(0, slash));
  const ofName = name === '' ? ['must be non-empty', ...namePart(name)] : namePart(name);
  if (ofPrefix.length + ofName.length === 0) {
    if (validNames.size < MAX_VALID_NAMES) validNames.add(text);
    return VALID;
  }
  return [...ofPrefix.map((problem) => `prefix part ${problem}`), ...ofName.map((problem) => `name part ${problem}`)];
};

/** The least that any name must be: usable as one segment of a URL. */
export const pathSegment: NameRule = (name) => {
  if (name === '.' || name === '..') return [`may not be '${name}'`];
  return ['/', '%'].filter((sign) => name.includes(sign)).map((sign) => `may not contain '${sign}'`);
};

/** The name of a container's port. */
export const portName: NameRule = (name) => {
  const problems: string[] = [];
  if (name.length > 15) problems.push('must be no more than 15 characters');
  if (!/^[-a-z0-9]+$/.test(name))
    problems.push('must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)');
  if (!/[a-z]/.test(name)) problems.push('must contain at least one letter (a-z)');
  if (name.includes('--')) problems.push('must not contain consecutive hyphens');
  if (name.startsWith('-') || name.endsWith('-')) problems.push('must not begin or end with a hyphen');
  return problems;
};
