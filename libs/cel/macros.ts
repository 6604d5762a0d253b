import { internal } from './names.js';

const QUANTIFIERS = new Map([
  ['all', 'all'],
  ['exists', 'exists'],
  ['exists_one', 'exists_one'],
  ['existsOne', 'exists_one'],
]);
const TRANSFORMS = new Set(['transformList', 'transformMap', 'transformMapEntry']);
const ONE_VARIABLE = new Set(['map', 'filter', 'sortBy', 'optMap', 'optFlatMap', 'bind']);

/** How many of a method's first arguments are names of variables. */
export function variablesOfMacro(name: string, argumentCount: number): number {
  if (QUANTIFIERS.has(name)) return Math.max(0, Math.min(2, argumentCount - 1));
  if (TRANSFORMS.has(name)) return 2;
  return ONE_VARIABLE.has(name) ? 1 : 0;
}

/** One of Kubernetes' macros in terms of CEL's own, given the text of its parts. Undefined for anything else. */
export function expandMacro(name: string, target: string, args: string[]): string | undefined {
  const isTwoVariable = QUANTIFIERS.has(name)
    ? args.length === 3
    : TRANSFORMS.has(name) && [3, 4].includes(args.length);
  if (isTwoVariable) return overEntries(name, target, args);
  if (args.length !== 2) return undefined;
  const [variable, body] = args;
  if (name === 'sortBy') return `${internal('sortByKeys')}(${target}.map(${variable}, [${variable}, ${body}]))`;
  if (name !== 'optMap' && name !== 'optFlatMap') return undefined;
  const optional = internal('optional');
  const result = `cel.bind(${variable}, ${optional}.value(), ${body})`;
  const wrapped = name === 'optMap' ? `optional.of(${result})` : result;
  return `cel.bind(${optional}, ${target}, ${optional}.hasValue() ? dyn(${wrapped}) : dyn(optional.none()))`;
}

/** The two variables are a list's index and item, or a map's key and value. */
function overEntries(name: string, target: string, [key, value, ...bodies]: string[]): string {
  const entry = internal('entry');
  const loop = (method: string, steps: string[]): string => {
    const bound = steps.map((step) => `cel.bind(${key}, ${entry}[0], cel.bind(${value}, ${entry}[1], ${step}))`);
    return `${internal('entries')}(${target}).${method}(${entry}, ${bound.join(', ')})`;
  };
  if (name === 'transformList') return loop('map', bodies);
  if (name === 'transformMapEntry') return `${internal('mergeMaps')}(${loop('map', bodies)})`;
  if (name !== 'transformMap') return loop(QUANTIFIERS.get(name)!, bodies);
  return `${internal('mapOfPairs')}(${loop('map', bodies.with(-1, `[${key}, ${bodies.at(-1)}]`))})`;
}
