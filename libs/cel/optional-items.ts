import { internal } from './names.js';

/** Stands before an item of a list or map that is left out if it has no value. */
export const OPTIONAL_ITEM = internal('optionalItem');

const TOKENS = /\/\/.*|[bB]?[rR]("""|'''|"|')[^]*?\1|[bB]?("""|'''|"|')(?:\\[^]|[^])*?\2|\w+|\S/g;

/** The parser lacks `[?x]` and `{?key: x}`, so each such `?` becomes an item of its own, for `translate` to find. */
export function withOptionalItemsMarked(expression: string): string {
  const open: ('list' | 'map' | 'other')[] = [];
  let previous = '';
  return expression.replace(TOKENS, (token) => {
    if (token.startsWith('//')) return token;
    const followsValue = previous !== 'in' && /[\w)\]}"']$/.test(previous);
    const startsItem = ['[', '{', ','].includes(previous);
    previous = token;
    if (token === '[') open.push(followsValue ? 'other' : 'list');
    else if (token === '{') open.push('map');
    else if (token === '(') open.push('other');
    else if ([']', '}', ')'].includes(token)) open.pop();
    if (token !== '?' || !startsItem) return token;
    return { list: `${OPTIONAL_ITEM}, `, map: `${OPTIONAL_ITEM}: 0, `, other: token }[open.at(-1) ?? 'other'];
  });
}
