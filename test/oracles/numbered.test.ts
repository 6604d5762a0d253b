// Children with a number in their names: revisions, successors and pools. Each excuse is tried from both sides.
import { ConfigMap, ifPresent, named, outline, ownedBy, tell, widget } from '../support/story.js';

const CALM = { perturb: [] };
const STALE = ['error history-dependent/history a'];
const EXCUSED = ['warning history-dependent/history a'];
const numberOf = ({ metadata }) => Number(metadata.name.split('-').at(-1));
const child = (owner, number, data) => ({ ...ConfigMap, metadata: named(`a-${number}`, ownedBy(owner)), data });
const childrenOf = async ({ live }) => (await live.list(ConfigMap)).sort((a, b) => numberOf(a) - numberOf(b));

describe('a record of each size under the next number', () => {
  const events = [widget('a', { size: '1' }), widget('a', { size: '4' })];
  const recording = (tidy) =>
    ifPresent(async (object, ctx) => {
      const records = await childrenOf(ctx);
      const last = records.at(-1);
      if (last?.data.size === object.spec.size) return;
      await ctx.client.create(child(object, last ? numberOf(last) + 1 : 1, object.spec));
      await tidy(records, ctx.client);
    });
  const keepTwo = (records, client) => Promise.all(records.slice(0, -2).map((o) => client.delete(o, o.metadata)));

  test.each([
    ['is clean if old ones make way', keepTwo, []],
    ['is a leak if none does', () => {}, STALE],
  ])('%s', async (_, tidy, expected) => {
    expect(outline(await tell(events, { reconcile: recording(tidy) }, CALM))).toEqual(expected);
  });
});

test('the present revision is stale, although it will make way too', async () => {
  const reconcile = ifPresent(async (object, ctx) => {
    const { size, note } = object.spec;
    const all = await childrenOf(ctx);
    if (!all.some((one) => numberOf(one) === size)) await ctx.client.create(child(object, size, { note }));
    for (const old of all.filter((one) => numberOf(one) !== size)) await ctx.client.delete(old, old.metadata);
  });
  const events = [
    widget('a', { size: 1, note: 'x' }),
    widget('a', { size: 2, note: 'x' }),
    widget('a', { size: 2, note: 'y' }),
  ];

  expect(outline(await tell(events, { reconcile }, CALM))).toEqual(STALE);
});

test.each([
  ['that is sealed may be kept on purpose', true, EXCUSED],
  ['that is forgotten is a leak', false, STALE],
])('a predecessor %s', async (_, seals, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    const all = await childrenOf(ctx);
    if (all.some((one) => numberOf(one) === object.spec.number)) return;
    await ctx.client.create(child(object, object.spec.number, { state: 'open' }));
    if (seals && all[0]) await ctx.client.update({ ...all.at(-1), data: { state: 'sealed' } });
  });
  const events = [widget('a', { number: 1 }), widget('a', { number: 5 })];

  expect(outline(await tell(events, { reconcile }, CALM))).toEqual(expected);
});

test.each([
  ['may have other numbers', () => 'same', EXCUSED],
  ['is stale if its members differ too', (number) => `${number}`, STALE],
])('a pool that shrinks from the front %s', async (_, valueOf, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    const pool = await childrenOf(ctx);
    for (let number = pool.length; number < object.spec.size; number++)
      await ctx.client.create(child(object, number, { value: valueOf(number) }));
    for (const surplus of pool.slice(0, -object.spec.size)) await ctx.client.delete(surplus, surplus.metadata);
  });

  expect(outline(await tell([widget('a', { size: 3 }), widget('a', { size: 2 })], { reconcile }, CALM))).toEqual(
    expected,
  );
});
