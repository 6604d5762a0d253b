// States that a later edit hides from the end of the history.
import { ConfigMap, ifPresent, keepChild, named, outline, Source, source, tell, widget } from '../support/story.js';
import { watchSources, Widget } from '../support/story.js';

const CALM = { perturb: [] };
const STALE = ['error history-dependent/history a'];
const WARNED = ['warning history-dependent/history a'];
const leftOut = ({ notChecked }) =>
  notChecked.map(({ reason }) => reason).filter((text) => !text.includes('--perturb'));

describe('a setting that is taken out and later put back', () => {
  const settings = (data) => widget('a', { data });
  const events = [settings({ x: '1', y: '1' }), settings({ x: '1' }), settings({ x: '1', y: '2' })];
  const merging = ifPresent((object, ctx) => keepChild(object, ctx, (old) => ({ ...old, ...object.spec.data })));
  const replacing = ifPresent((object, ctx) => keepChild(object, ctx, object.spec.data));

  test('is found stale in between, at the edit that took it out', async () => {
    const report = await tell(events, { reconcile: merging }, CALM);

    expect(outline(report)).toEqual(WARNED);
    expect(report.divergences[0].summary).toContain('A later edit in the log hides it');
    expect(report.divergences[0]).toMatchObject({ trigger: { line: 2 }, changes: [{ path: 'data.y', actual: '1' }] });
    expect(report.divergences[0].reproduction.events).toHaveLength(2);
  });

  test('is found among many other objects', async () => {
    const others = Array.from({ length: 100 }, (_, index) => widget(`other-${index}`, { data: { x: '1' } }));

    expect(outline(await tell([...events, ...others], { reconcile: merging }, CALM))).toEqual(WARNED);
  });

  test('is clean if the child follows it', async () => {
    const report = await tell(events, { reconcile: replacing }, CALM);

    expect([outline(report), leftOut(report)]).toEqual([[], []]);
  });

  test('is judged at some of very many places, and the report says so', async () => {
    const many = Array.from({ length: 12 }, (_, index) => settings({ x: `${index}` }));

    expect(leftOut(await tell(many, { reconcile: replacing }, CALM))).toEqual([
      expect.stringContaining('at 6 of 10 places'),
    ]);
  });
});

test('a mistyped value that is refused until the user corrects it is no finding', async () => {
  const reconcile = ifPresent(async (object, ctx) => {
    if (Number.isNaN(Number(object.spec.size))) throw new Error('size is no number');
    await keepChild(object, ctx, object.spec);
  });
  const report = await tell(
    ['1', 'two', '2'].map((size) => widget('a', { size })),
    { reconcile },
    CALM,
  );

  expect([outline(report), leftOut(report)]).toEqual([[], []]);
});

describe('a size that is taken back when an alarm comes, and not tried again', () => {
  const sized = (size) => widget('a', { size, source: 'alarm' });
  const events = [sized('small'), sized('large'), source('alarm', 'on'), source('alarm', 'off')];
  const rollingBack = (noteOf) =>
    ifPresent(async (object, ctx) => {
      const alarm = await ctx.live.get(Source, named('alarm'));
      if (alarm?.spec.value === 'on') object.status = { ...object.status, note: noteOf(object.spec) };
      await ctx.client.updateStatus(object);
      await keepChild(object, ctx, { size: object.status?.note ? 'small' : object.spec.size });
    });

  test.each([
    ['may be intended if the status names it', ({ size }) => `${size} was refused`, WARNED],
    ['is stale if the status does not', () => 'seen', STALE],
  ])('%s', async (_, noteOf, expected) => {
    const reconciler = { reconcile: rollingBack(noteOf), watches: [watchSources] };

    expect(outline(await tell(events, reconciler, CALM))).toEqual(expected);
  });
});

test('children may stay while one bad value holds several keys back, and each says so', async () => {
  const reconcile = ifPresent(async (object, ctx) => {
    const all = await ctx.live.list(Widget);
    const isValid = all.every(({ spec }) => spec.mode !== 'unknown');
    if (isValid) await keepChild(object, ctx, { ready: 'yes' });
    await ctx.client.updateStatus({ ...object, status: { state: isValid ? 'Valid' : 'Invalid' } });
  });
  const watches = [{ ...Widget, map: () => [named('a'), named('b')] }];
  const events = [widget('a', { mode: 'fast' }), widget('b', { mode: 'fast' }), widget('a', { mode: 'unknown' })];

  expect((await tell(events, { reconcile, watches, owns: [ConfigMap] }, CALM)).verdict).toBe('clean');
});
