import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { excerpts, refId } from '../core/shared.js';
import type { FieldChange } from '#replay';
import { differingSpans, type Span } from '../core/difference.js';
import type { Tone } from './page.js';
import { Few, Ref } from './text.js';

export interface Side {
  label: string;
  tone: Tone;
}

const VALUE_CHARACTERS = 600;

const isAbsent = (value: unknown): boolean => value === null || value === undefined;

function textsOf(values: unknown[]): string[] {
  // Quotes are only worth their noise where they tell "80" from 80, or show an empty string.
  const bare = values.every((value) => isAbsent(value) || (typeof value === 'string' && value !== ''));
  return values.map((value) => {
    if (isAbsent(value)) return '';
    if (bare) return value as string;
    const line = JSON.stringify(value, null, 1).replace(/\n */g, ' ');
    return line.length <= 100 ? line : JSON.stringify(value, null, 2);
  });
}

function Value({ side, spans, absent }: { side: Side; spans: Span[]; absent: boolean }): VNode {
  return (
    <div class={`value ${side.tone}`}>
      <span class="value-label">{side.label}</span>
      {absent ? (
        <em>absent</em>
      ) : (
        <pre>
          {spans.map(({ same, differing, rest }) => [
            same,
            differing && (same || rest) ? <mark>{differing}</mark> : differing,
            rest,
          ])}
        </pre>
      )}
    </div>
  );
}

/** Without a first side, only the second value is shown. */
export type Sides = [Side | undefined, Side];

/** Two values of one field, with what differs marked. An empty `path` stands for the whole object. */
export function FieldValues({
  path,
  note,
  values,
  sides,
}: {
  path: string;
  note?: string;
  values: [unknown, unknown];
  sides: Sides;
}): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const [first = '', second = ''] = textsOf(sides[0] ? values : [undefined, values[1]]);
  const short = excerpts(first, second, VALUE_CHARACTERS);
  const isCut = short[0] !== first || short[1] !== second;
  const spans = showsAll ? differingSpans(first, second) : differingSpans(...short);
  return (
    <div class={showsAll ? 'field-values whole' : 'field-values'}>
      {path && (
        <div class="field-path">
          <code>{path}</code> {note}
        </div>
      )}
      {sides.map((side, index) => side && <Value side={side} spans={spans[index]!} absent={isAbsent(values[index])} />)}
      {isCut && (
        <button type="button" class="link" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show less' : 'Show all'}
        </button>
      )}
    </div>
  );
}

/** `sides` names each change's `expected` and `actual`. */
export function Changes({ changes, sides }: { changes: FieldChange[]; sides: Sides }): VNode {
  const byObject = new Map<string, FieldChange[]>();
  for (const change of changes) {
    const id = refId(change.object);
    if (!byObject.has(id)) byObject.set(id, []);
    byObject.get(id)!.push(change);
  }
  return (
    <Few of={[...byObject.values()]} first={6}>
      {(groups) => (
        <div class="changes">
          {groups.map((group) => (
            <div class="changed-object">
              <Ref to={group[0]!.object} />
              <Few of={group} first={6}>
                {(shown) =>
                  shown.map(({ path, expected, actual }) => (
                    <FieldValues path={path} values={[expected, actual]} sides={sides} />
                  ))
                }
              </Few>
            </div>
          ))}
        </div>
      )}
    </Few>
  );
}
