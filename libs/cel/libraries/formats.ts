import { Optional } from '@marcbachmann/cel-js';
import { dns1035Label, dnsLabel, dnsSubdomain, labelValue, qualifiedName, type NameRule } from '#kube';
import type { Library } from '../library.js';
import { internal } from '../names.js';
import { Opaque } from '../values.js';
import { parseUrl } from './urls.js';

class Format extends Opaque {
  constructor(
    readonly identity: string,
    readonly problemsOf: NameRule,
  ) {
    super();
  }
}

const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i;
const BASE64 = /^([\dA-Za-z+/]{4})*([\dA-Za-z+/]{2}==|[\dA-Za-z+/]{3}=|[\dA-Za-z+/]{4})$/;
const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

/** A prefix is completed with random letters, so it may end in a dash. */
function asPrefix(rule: NameRule): NameRule {
  return (text) => rule(text.replace(/.-$/, 'a'));
}

function unless(isValid: (text: string) => boolean, problem: string): NameRule {
  return (text) => (isValid(text) ? [] : [problem]);
}

const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text) && !!new Date(text).toJSON()?.startsWith(text);

const FORMATS = Object.entries({
  dns1123Label: dnsLabel,
  dns1123Subdomain: dnsSubdomain,
  dns1035Label,
  dns1123LabelPrefix: asPrefix(dnsLabel),
  dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
  dns1035LabelPrefix: asPrefix(dns1035Label),
  qualifiedName,
  labelValue,
  uri: unless((text) => parseUrl(text) !== undefined, 'invalid URI'),
  uuid: unless((text) => UUID.test(text), 'does not match the UUID format'),
  byte: unless((text) => BASE64.test(text), 'invalid base64'),
  date: unless(isDate, 'invalid date'),
  datetime: unless((text) => isDate(text.slice(0, 10)) && TIME.test(text.slice(10)), 'invalid datetime'),
}).map(([name, rule]) => new Format(name, rule));

function validate({ problemsOf }: Format, text: string): Optional {
  const problems = problemsOf(text);
  return problems.length > 0 ? Optional.of([...problems]) : Optional.none();
}

export const formats: Library = {
  types: { Format },
  functions: {
    ...Object.fromEntries(
      FORMATS.map((format) => [`${internal(`format.${format.identity}`)}(): Format`, () => format]),
    ),
    [`${internal('format.named')}(string): optional<Format>`]: (name: string) =>
      Optional.of(FORMATS.find(({ identity }) => identity === name)),
    'Format.validate(string): optional<list<string>>': validate,
  },
};
