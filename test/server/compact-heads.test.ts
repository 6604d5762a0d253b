import fc from 'fast-check';
import type { RecordHead } from '#events';
import { CompactHeads } from '../../dist/apps/server/logs/reading/compact-heads.js';
import { TextColumn } from '../../dist/apps/server/logs/reading/text-column.js';

function headOf(nth: number, fields: Partial<RecordHead> = {}): RecordHead {
  return {
    key: String(nth).padStart(22, '_'),
    digest: String(nth).padEnd(22, '-'),
    file: 'audit.log',
    line: nth + 1,
    source: 'audit',
    operation: 'update',
    apiVersion: 'v1',
    name: 'settings',
    time: new Date(nth).toISOString().replace('Z', '000Z'),
    resourceVersion: String(nth),
    ...fields,
  };
}

function compacted(heads: RecordHead[]): CompactHeads {
  const compact = new CompactHeads();
  for (const head of heads) compact.push(structuredClone(head));
  return compact;
}

test.each(['0123456789', 'abcdefghijklmnopqrstuvwxyz0123456789'])('a column of %s gives back any text', (alphabet) => {
  const usual = fc.string({ unit: fc.constantFrom(...alphabet), maxLength: 9 });
  const texts = fc.array(fc.oneof(usual, fc.string({ unit: 'binary' }), fc.constant(undefined)));
  fc.assert(
    fc.property(texts, (added) => {
      const column = new TextColumn(alphabet, 7);
      for (const text of added) column.push(text);
      expect(added.map((_, row) => column.at(row))).toEqual(added);
    }),
  );
});

test('heads read as they were added, whatever sets them apart from those before', () => {
  const variants: Partial<RecordHead>[] = [
    {},
    { actor: 'deployer' },
    { time: undefined, digest: undefined, resourceVersion: undefined },
    { resourceVersion: 'é-not-a-number', line: 2 ** 40 },
    { refusal: { code: 403, reason: 'Forbidden', message: 'no' } },
    { refusal: { code: 403, reason: 'Forbidden', message: 'never' } },
    { finalizers: false },
  ];
  const heads = Array.from({ length: 2500 }, (_, nth) => headOf(nth, variants[nth % variants.length]));
  const fields = [...new Set(heads.flatMap(Object.keys))] as (keyof RecordHead)[];
  const valuesOf = (head: RecordHead): unknown[] => fields.map((field) => head[field]);
  expect([...compacted(heads).prefix(heads.length)].map(valuesOf)).toEqual(heads.map(valuesOf));
});

test('the heads of snapshots can be spread', () => {
  const heads = [0, 1].map((nth) => headOf(nth, { source: 'snapshot' }));
  expect({ ...compacted(heads).prefix(2).at(1) }).toEqual(heads[1]);
});

test('a prefix leaves out what is added later', () => {
  const heads = compacted([headOf(0), headOf(1)]);
  const prefix = heads.prefix(2);
  heads.push(headOf(2));
  expect([...prefix].map(({ line }) => line)).toEqual([1, 2]);
});
