import fc from 'fast-check';
import { nextRunAt } from '../../dist/apps/server/schedules/cron.js';
import { feedFault } from '../../dist/apps/server/schedules/feed.js';
import { nameMatches } from '../../dist/apps/server/logs/names.js';
import { pauseMsOf } from '../../dist/apps/server/webhooks/webhook-sender.js';

test('a name pattern matches what the same regular expression would', () => {
  const text = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const agrees = (pattern: string, name: string) =>
    nameMatches(pattern, name) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name);

  fc.assert(fc.property(text('a', 'b', '*'), text('a', 'b'), agrees), { seed: 1, numRuns: 2000 });
});

test.each([
  ['is skipped', '2027-03-27T12:00:00Z', ['2027-03-28', '2027-03-29']],
  ['comes twice', '2027-10-30T12:00:00Z', ['2027-10-31', '2027-11-01']],
])('a nightly schedule runs once on the night when its hour %s', (_what, start, days) => {
  const timing = { cron: '30 2 * * *', timezone: 'Europe/Berlin' };
  const first = nextRunAt(timing, new Date(start))!;
  const second = nextRunAt(timing, new Date(Date.parse(first) + 100))!;

  expect([first.slice(0, 10), second.slice(0, 10)]).toEqual(days);
});

const at = (hour: number) => new Date(Date.UTC(2030, 0, 1, hour)).toISOString();
const gap = { silences: [{ from: at(2), to: at(5) }] };

test.each([
  ['an upload of any age, replayed whole', { live: false, updatedAt: at(0), to: at(0) }, {}, undefined],
  ['an upload that ends before the window', { live: false, to: at(0) }, { window: '6h' }, /window of 6h is empty/],
  ['an upload that no newer one followed', { live: false, updatedAt: at(0) }, { maxSilence: '6h' }, /gone quiet/],
  ['a live log that gets no batches', { updatedAt: at(10) }, {}, /gone quiet/],
  ['a gap inside the window', gap, { window: '12h' }, /gap from/],
  ['a gap before the window', gap, { window: '6h' }, undefined],
  ['a gap shorter than maxSilence', gap, { window: '12h', maxSilence: '4h' }, undefined],
  ['a gap since the last run', gap, { lastRunAt: at(1) }, /gap from/],
  ['a gap that an earlier run reported', gap, { lastRunAt: at(6) }, undefined],
  ['a window on a log without times', { to: undefined }, { window: '6h' }, /no times/],
])('%s', (_what, feed, schedule, fault) => {
  const found = feedFault(
    { live: true, updatedAt: at(12), events: 5, to: at(12), ...feed },
    { window: null, maxSilence: null, lastRunAt: null, createdAt: at(0), ...schedule },
    Date.parse(at(12)),
  );

  expect(found).toEqual(fault && expect.stringMatching(fault));
});

test.each([
  ['30', 30_000],
  ['Thu, 01 Jan 2026 00:02:00 GMT', 120_000],
  ['Wed, 31 Dec 2025 00:00:00 GMT', undefined],
  ['99999999999999999999', 86_400_000],
  ['soon', undefined],
])('Retry-After: %s is a pause of %s ms', (header, pauseMs) => {
  expect(pauseMsOf(header, Date.UTC(2026, 0, 1))).toBe(pauseMs);
});
