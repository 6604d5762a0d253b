import { getField, isMap } from '#kube';

const STEP = /\.((?:\\.|[^.[\\])+)|\['([^']*)'\]|\[(-?\d+|\*)\]|\[\?\(\s*@([^=!\s)]+)\s*(?:([=!]=)\s*(.+?)\s*)?\)\]/gy;

/** The values at a path in the dialect that CRDs use: `.status.conditions[?(@.type=="Ready")].status`. */
export function valuesAt(root: unknown, path: string): unknown[] {
  let values = [root];
  let end = 0;
  for (const [step, field, quoted, index, filter, operator, operand] of path.matchAll(STEP)) {
    end += step.length;
    values = values
      .flatMap((value): unknown[] => {
        const key = field?.replace(/\\(.)/g, '$1') ?? quoted;
        if (key !== undefined) return !isMap(value) ? [] : key === '*' ? Object.values(value) : [getField(value, key)];
        if (!Array.isArray(value)) return [];
        if (index !== undefined) return index === '*' ? value : [value.at(Number(index))];
        return value.filter((item) => passes(valuesAt(item, filter!)[0], operator, operand));
      })
      .filter((value) => value !== undefined && value !== null);
  }
  return end === path.length ? values : [];
}

function passes(value: unknown, operator: string | undefined, operand: string | undefined): boolean {
  if (value === undefined) return false;
  return operand === undefined || (String(value) === operand.replace(/^(["'])(.*)\1$/, '$2')) === (operator === '==');
}
