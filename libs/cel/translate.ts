import type { ASTNode } from '@marcbachmann/cel-js';
import { Patterns } from './libraries/patterns.js';
import { REPLACED_METHODS } from './libraries/strings.js';
import { expandMacro, variablesOfMacro } from './macros.js';
import { internal } from './names.js';
import { OPTIONAL_ITEM } from './optional-items.js';

export interface Translation {
  text: string;
  /** Those that the expression does not bind itself. */
  variables: Set<string>;
  /** The literal patterns that it gives to `matches`. */
  patterns: string[];
}

interface Options {
  equality: 'checked' | 'kubernetes';
}

const NAMESPACES = new Set(['sets', 'lists', 'strings', 'format', 'ip']);
// The evaluator's own map literals turn every key into text, and drop these.
const UNSAFE_KEYS = new Set<unknown>(['__proto__', 'constructor', 'prototype']);

/**
 * Rewrites an expression in Kubernetes' dialect for an evaluator of plain CEL, whose own functions cannot be replaced
 * and which lacks some macros.
 */
export function translate(ast: ASTNode, options: Options): Translation {
  const translator = new Translator(options);
  return { text: translator.print(ast), variables: translator.variables, patterns: translator.patterns };
}

const isMarker = (node: ASTNode | undefined): boolean => node?.op === 'id' && node.args === OPTIONAL_ITEM;
const call = (name: string, ...args: string[]): string => `${internal(name)}(${args.join(', ')})`;

class Translator {
  readonly variables = new Set<string>();
  readonly patterns: string[] = [];
  private bound: string[] = [];

  constructor(private readonly options: Options) {}

  print(node: ASTNode): string {
    switch (node.op) {
      case 'value':
        return node.input.slice(node.start, node.end);
      case 'id':
        if (!this.bound.includes(node.args)) this.variables.add(node.args);
        return node.args;
      case '.':
      case '.?':
        return `${this.operand(node.args[0])}${node.op}${node.args[1]}`;
      case '[]':
      case '[?]':
        return `${this.operand(node.args[0])}${node.op.slice(0, -1)}${this.print(node.args[1])}]`;
      case '!_':
      case '-_':
        return `${node.op[0]}${this.operand(node.args)}`;
      case '?:':
        return `${this.operand(node.args[0])} ? ${this.operand(node.args[1])} : ${this.print(node.args[2])}`;
      case 'list':
        return this.list(node.args);
      case 'map':
        return this.map(node.args);
      case 'call':
        return this.function(...node.args);
      case 'rcall':
        return this.method(...node.args);
      default:
        return this.binary(node.op, ...node.args);
    }
  }

  private operand(node: ASTNode): string {
    const isWhole = /^(value|id|list|map|r?call|\.\??|\[\??\])$/.test(node.op);
    return isWhole ? this.print(node) : `(${this.print(node)})`;
  }

  private binary(operator: string, left: ASTNode, right: ASTNode): string {
    if (this.options.equality === 'kubernetes' && (operator === '==' || operator === '!=')) {
      return (operator === '!=' ? '!' : '') + call('equal', this.print(left), this.print(right));
    }
    // A long chain in parentheses would pass the parser's limit on depth.
    const first =
      left.op === operator && operator !== '==' && operator !== '!=' ? this.print(left) : this.operand(left);
    return `${first} ${operator} ${this.operand(right)}`;
  }

  private list(items: ASTNode[]): string {
    if (!items.some(isMarker)) return `[${items.map((item) => this.print(item)).join(', ')}]`;
    const optionals = items.flatMap((item, index) => (isMarker(item) ? [] : this.optional(item, items[index - 1])));
    return `[${optionals.join(', ')}].unwrapOpt()`;
  }

  private map(entries: [ASTNode, ASTNode][]): string {
    const isPlain = entries.every(
      ([key]) => key.op === 'value' && typeof key.args === 'string' && !UNSAFE_KEYS.has(key.args),
    );
    if (isPlain) return `{${entries.map(([key, value]) => `${this.print(key)}: ${this.print(value)}`).join(', ')}}`;
    const pairs = entries.flatMap(([key, value], index) =>
      isMarker(key) ? [] : `[${this.print(key)}, ${this.optional(value, entries[index - 1]?.[0])}]`,
    );
    return call('mapOfOptionals', `[${pairs.join(', ')}]`);
  }

  private optional(item: ASTNode, before: ASTNode | undefined): string {
    return isMarker(before) ? this.print(item) : `optional.of(${this.print(item)})`;
  }

  private function(name: string, args: ASTNode[]): string {
    const [first, ...others] = args;
    if (name === 'matches' && first) return this.method(name, first, others);
    if (name === 'has' && first?.op === '.' && !isFieldPath(first)) {
      const parent = internal('parent');
      return `cel.bind(${parent}, ${this.print(first.args[0])}, has(${parent}.${first.args[1]}))`;
    }
    return `${name}(${args.map((arg) => this.print(arg)).join(', ')})`;
  }

  private method(name: string, receiver: ASTNode, args: ASTNode[]): string {
    const namespace = receiver.op === 'id' && !this.bound.includes(receiver.args) ? receiver.args : '';
    if (NAMESPACES.has(namespace)) return call(`${namespace}.${name}`, ...args.map((arg) => this.print(arg)));
    if (namespace === 'optional' && name !== 'of' && name !== 'none') {
      return call(`optional.${name}`, ...args.map((arg) => this.print(arg)));
    }
    const target = this.operand(receiver);
    const printed = this.arguments(name, args);
    if (name === 'matches') {
      if (args[0]?.op === 'value' && typeof args[0].args === 'string') this.patterns.push(args[0].args);
      return `${target}.${call('matches', ...printed, Patterns.VARIABLE)}`;
    }
    const method = REPLACED_METHODS.has(name) ? internal(name) : name;
    return expandMacro(name, target, printed) ?? `${target}.${method}(${printed.join(', ')})`;
  }

  /** A macro's first arguments name the variables that the others see. */
  private arguments(method: string, args: ASTNode[]): string[] {
    const names = args.slice(0, variablesOfMacro(method, args.length)).map((arg) => {
      if (arg.op !== 'id') throw new Error(`${method}() must begin with the name of a variable`);
      return arg.args;
    });
    const outer = this.bound;
    const rest = args.slice(names.length).map((arg, index) => {
      const isBoundValue = method === 'bind' && index === 0;
      this.bound = isBoundValue ? outer : [...outer, ...names];
      return this.print(arg);
    });
    this.bound = outer;
    return [...names, ...rest];
  }
}

/** `a.b.c`, which is all that the evaluator's own `has` takes. */
function isFieldPath(node: ASTNode): boolean {
  return node.op === '.' || node.op === '.?' ? isFieldPath(node.args[0]) : node.op === 'id';
}
