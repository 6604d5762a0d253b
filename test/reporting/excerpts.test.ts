import fc from 'fast-check';
import { excerpts } from '#reporting';
import { relist } from '../support/cli.js';
import { configMap } from '../support/service.js';

const long = (letter: string) => letter.repeat(500);

test.each([
  ['short texts stay whole', 'one', 'two', /^one$/, /^two$/],
  ['an early difference keeps the beginning', `ab1${long('x')}`, `ab2${long('x')}`, /^ab1x+…$/, /^ab2x+…$/],
  ['a late difference keeps the end', `${long('x')}1`, `${long('x')}2`, /^…x+1$/, /^…x+2$/],
  ['a late addition shows', long('x'), `${long('x')}more`, /^…x+$/, /^…x+more$/],
  ['an early and a late difference both show', `1${long('x')}3`, `2${long('x')}4`, /^1x+…x+3$/, /^2x+…x+4$/],
  ['an absent side stays empty', '', `a${long('x')}z`, /^$/, /^ax+…x+z$/],
])('%s', (_name, a, b, left, right) => {
  expect(excerpts(a, b, 100)).toEqual([expect.stringMatching(left), expect.stringMatching(right)]);
});

test('excerpts of texts that differ also differ, are short, and split no character', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '😀', '😁'), maxLength: 120, size: 'max' });

  fc.assert(
    fc.property(text, text, text, text, (start, one, other, end) => {
      fc.pre(one !== other);
      const [left, right] = excerpts(start + one + end, start + other + end, 40);

      expect(left).not.toBe(right);
      expect(Math.max(left.length, right.length)).toBeLessThanOrEqual(43);
      expect(left + right).not.toMatch(/\p{Cs}/u);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('inspect --events shows the part of a long value that an event changed', async () => {
  const version = (word: string) => JSON.stringify(configMap('long', { text: long('x') + word }));

  const { stdout } = await relist(['inspect', '-', '--events'], { input: `${version('OLD')}\n${version('NEW')}` });

  expect(stdout).toMatch(/data\.text: …x+OLD" -> …x+NEW"/);
});
