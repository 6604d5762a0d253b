import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { InputError } from '#limits';
import {
  audit,
  base64,
  bodiless,
  historyOfChunks,
  jsonLines,
  list,
  manifest,
  stored,
  storyOf,
  watch,
} from './builders.js';

const objects = [
  stored('a', 1, { data: { text: 'é😀 "quoted" \\ {[' } }),
  stored('b', 2, { kind: 'Secret', data: { key: base64('value') } }),
];
const dying = stored('a', 3, {
  metadata: {
    finalizers: ['x'],
    deletionTimestamp: '2025-03-01T03:00:00Z',
    managedFields: [{ manager: 'm', fieldsV1: { 'f:data': {} } }],
  },
});
const events = [
  ...objects.map((object, index) => audit(index, 'create', object)),
  bodiless(3, 'patch', objects[1]!, { requestObject: [{ op: 'add', path: '/data/k', value: 'dg==' }] }),
  audit(4, 'delete', dying),
  bodiless(900, 'get', dying),
];
const notices = [...objects.map((object) => watch('ADDED', object)), watch('MODIFIED', dying), watch('DELETED', dying)];
const FILES = [
  Buffer.from(jsonLines(events)),
  Buffer.from(`\uFEFF${jsonLines(events).replaceAll('\n', '\r\n')}`, 'utf16le'),
  Buffer.from(JSON.stringify({ logEvents: events.map((event) => ({ message: JSON.stringify(event) })) })),
  Buffer.from(notices.map((notice) => JSON.stringify(notice, null, 2)).join('\n')),
  Buffer.from(JSON.stringify(list(...objects), null, 2)),
  Buffer.from(stringify(list(...objects))),
  Buffer.from([manifest('a'), watch('DELETED', manifest('a'))].map((value) => stringify(value)).join('---\n')),
  gzipSync(jsonLines(events)),
  // Long enough to go on after the start from which the syntax is chosen.
  Buffer.from(
    `${jsonLines(Array(300).fill(events[4]))}${JSON.stringify(list(...objects), null, 2)}\n${jsonLines(events)}`,
  ),
];
const file = fc.constantFrom(...FILES);
const settings = { seed: 20250301, numRuns: 300 };

async function everythingIn(chunks: Uint8Array[]) {
  const history = await historyOfChunks(chunks);
  return { events: await history.page({ limit: 99 }), state: await history.state(), summary: await history.summary() };
}

/** The only failure allowed is a refusal. */
const orRefusal = (bytes: Buffer) =>
  everythingIn([bytes]).catch((error) => {
    if (!(error instanceof InputError)) throw error;
    return undefined;
  });

test('any split into chunks gives the same events', async () => {
  const property = fc.asyncProperty(
    file,
    fc.array(fc.nat(3000), { maxLength: 60, size: 'max' }),
    async (bytes, fromEnd) => {
      const cuts = [0, ...fromEnd.map((distance) => bytes.length - (distance % bytes.length)), bytes.length].sort(
        (a, b) => a - b,
      );
      expect(await everythingIn(cuts.slice(1).map((end, index) => bytes.subarray(cuts[index], end)))).toEqual(
        await everythingIn([bytes]),
      );
    },
  );
  await fc.assert(property, { ...settings, numRuns: 100 });
});

test('any damage to the bytes is read or refused, and never crashes', async () => {
  const inserted = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.constantFrom(...'{}[]",:\n\\-&*').map((text) => Buffer.from(text)),
  );
  const property = fc.asyncProperty(
    file,
    fc.array(fc.tuple(fc.nat(), fc.nat(40), inserted), { minLength: 1, maxLength: 3 }),
    async (bytes, edits) => {
      for (const [place, removed, added] of edits) {
        const start = place % (bytes.length || 1);
        bytes = Buffer.concat([bytes.subarray(0, start), added, bytes.subarray(start + removed)]);
      }
      const result = await orRefusal(bytes);
      if (result) expect(result.summary.format).not.toBe('empty');
    },
  );
  await fc.assert(property, settings);
});

test('any value in any field is read or refused, and never crashes', async () => {
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(null, [], [null], {}, '', '__proto__', { toString: 1 }, 1e300),
  );
  const records = fc.constantFrom<unknown[]>(events, notices, [list(...objects, dying)]);
  const property = fc.asyncProperty(records, fc.nat(), values, async (log, choice, value) => {
    let fields = 0;
    JSON.stringify(log, (_key, field) => (fields++, field));
    let countdown = 1 + (choice % (fields - 1));
    const changed = JSON.parse(JSON.stringify(log, (_key, field) => (countdown-- === 0 ? value : field)));
    const result = await orRefusal(Buffer.from(jsonLines(changed)));
    if (result) expect(result.summary.events).toBe(result.events.items.length);
  });
  await fc.assert(property, { ...settings, numRuns: 1000 });
});

test('a line cut anywhere is named in a warning, and no other line is lost', async () => {
  const lines = Array.from({ length: 4 }, (_, index) =>
    JSON.stringify(audit(index, 'create', stored(`n${index}`, index + 1, { list: [{}, { a: [] }] }))),
  );
  const property = fc.asyncProperty(
    fc.nat(3),
    fc.integer({ min: 1, max: lines[0]!.length - 1 }),
    async (index, length) => {
      const { state, summary } = await everythingIn([
        Buffer.from(lines.with(index, lines[index]!.slice(0, length)).join('\n')),
      ]);
      expect(state).toHaveLength(3);
      expect(summary.warnings).toEqual([expect.stringContaining(`line ${index + 1}: skipped`)]);
    },
  );
  await fc.assert(property, {
    ...settings,
    examples: [
      [0, 1],
      [2, 1],
    ],
  });
});

test('audit events give the same history in any order of arrival, however often they come', async () => {
  const expected = await storyOf(historyOfChunks([FILES[0]!]));
  const property = fc.asyncProperty(
    fc.shuffledSubarray([...events, ...events], { minLength: events.length * 2 }),
    async (shuffled) => {
      expect(await storyOf(historyOfChunks([Buffer.from(jsonLines(shuffled))]))).toEqual(expected);
    },
  );
  await fc.assert(property, { ...settings, numRuns: 50 });
});
