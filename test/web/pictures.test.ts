import type { Page } from 'playwright-core';
import { DIVERGENCE_KINDS } from '#oracles';
import { text, texts, useSite } from './browser.js';
import { fillGallery, galleryFolder } from './gallery.js';
import { expectToFit, follow, loaded } from './looks.js';

const site = useSite({ args: ['--reconcilers', galleryFolder()] });
let pages: Record<string, string>;

beforeAll(async () => {
  pages = await fillGallery(site.server);
});

const picture = (page: Page) => page.getByRole('region', { name: 'How it happened' });

/** Opens each divergence in turn, in one tab. */
async function visit<T>(names: string[], look: (page: Page, name: string) => Promise<T>) {
  const page = await site.open('/');
  const seen: Record<string, T> = {};
  for (const name of names) {
    await follow(page, pages[name]!);
    await loaded(page);
    seen[name] = await look(page, name);
  }
  return seen;
}

/** The steps that a picture picks out, each with the side that it is on. */
function pickedOut(page: Page) {
  return page
    .locator('.act:is(.fault, .wrong, .right, .differs, .stale, .never)')
    .evaluateAll((steps) =>
      steps.map((step) => `${step.parentElement!.ariaLabel}: ${(step as HTMLElement).innerText.replace(/\s+/g, ' ')}`),
    );
}

test('every kind has a picture, which fits a wide and a narrow screen', async () => {
  expect(DIVERGENCE_KINDS.filter((kind) => !Object.keys(pages).some((name) => name.startsWith(kind)))).toEqual([]);

  await visit(Object.keys(pages), async (page, name) => {
    expect(await picture(page).locator('.moment:visible, .step').count()).toBeGreaterThan(0);
    await expectToFit(page, `picture-${name}`, picture(page));
  });
});

test('a finding that needs a fault or an order stands beside its baseline, and shows where they part', async () => {
  const expected = {
    'fault-dependent': [
      /^Baseline: as it should updates PersistentVolumeClaim .* 15Gi$/,
      /^Failing trial: fault The reconciler restarts$/,
    ],
    'order-dependent': [
      /^Failing trial: fault lists Node: node-b, node-a$/,
      /^Baseline: differs creates ConfigMap .* 192.0.2.1,192.0.2.2$/,
      /^Failing trial: differs creates ConfigMap .* 192.0.2.2,192.0.2.1$/,
    ],
    'missed-reconcile-swallowed-error': [
      /^Failing trial: fault the list of Release fails$/,
      /^Baseline: as it should updates Release shop\/checkout/,
      /^Failing trial: This does not happen$/,
    ],
    destructive: [
      /restarts, with a cache from just after #2/,
      /reads a cache/,
      /goes wrong deletes PersistentVolumeClaim/,
    ],
    'lost-update': [/fault .* while the reconciler is still at work/, /goes wrong updates ServiceAccount .* removed/],
    'unreverted-drift': [/fault The watches break/, /^Baseline: as it should updates Route/, /This does not happen/],
  };

  await visit(Object.keys(expected), async (page, name) => {
    const steps = expected[name as keyof typeof expected].map((step) => expect.stringMatching(step));
    expect(await pickedOut(page)).toEqual(steps);
    expect(await texts(page.locator('.sides h3'))).toEqual(['Baseline', 'Failing trial']);
    expect(await page.getByText('They part here').count()).toBe(1);
    expect(await page.locator('.moment:has(~ .parting):not(.same)').count()).toBe(0);
  });
});

test('any other picture names its two sides, and picks out the step that goes wrong', async () => {
  const expected = {
    'history-dependent': /^From scratch\|After this history\|From scratch: as it should creates EndpointSlice/,
    collision:
      /^Rule shop\/cart\|Rule accounts\/login\|Rule accounts\/login: goes wrong updates ConfigMap proxy\/rules/,
    'hot-loop': /^Tenant storage\/photos\|Service storage\/photos\|.*goes wrong updates Service/,
    'rejected-write': /^The cluster\|The reconciler\|.*goes wrong the update of .* is refused .*Required value$/,
    'lost-status': /goes wrong that update drops the status/,
    crash: /goes wrong fails.*Cannot read properties of undefined/,
    'stuck-deletion': /The reconciler: The finalizer is never removed$/,
    'missed-reconcile-no-requeue': /The reconciler: No timer is set/,
    'recorded-drift': /As recorded: out of date .* data.value: old\|.*updates ConfigMap shop\/cart data.value: new$/,
    'hot-loop-in-log': /^hpa\|argo$/,
  };

  await visit(Object.keys(expected), async (page, name) => {
    const told = [...(await texts(page.locator('.sides h3'))), ...(await pickedOut(page))].join('|');
    expect(told).toMatch(expected[name as keyof typeof expected]);
  });
});

test('a bug that needs no fault says so, and one that needs a fault names it', async () => {
  const seen = await visit(['history-dependent', 'fault-dependent'], (page) =>
    text(page.getByLabel('When it happens')),
  );

  expect(seen['history-dependent']).toContain('Needs No fault: the recorded events are enough');
  expect(seen['history-dependent']).not.toContain('trial');
  expect(seen['fault-dependent']).toMatch(/The reconciler restarts between two calls .* In \d+ of 100 trials/);
});

test('a divergence from the first release, which has no timeline, is still drawn; a line of code is shown', async () => {
  const page = await site.open('/');
  const location = { file: 'internal/controller/widget.go', line: 41, function: 'controller.(*Widgets).Reconcile' };
  // Only a Go operator has these two, and building one takes minutes.
  await page.route(`**/api/v1${pages.crash}`, async (route) => {
    const stored = await (await route.fetch()).json();
    await route.fulfill({ json: { ...stored, timeline: undefined, location, stack: 'goroutine 7 [running]:\n<b>' } });
  });
  await page.goto(pages.crash!);

  expect(await text(page.locator('.step.faulty'))).toContain('It threw a programming error');
  expect(await text(page.getByLabel('Where in the code'))).toContain(
    'internal/controller/widget.go:41, in controller.(*Widgets).Reconcile goroutine 7 [running]: <b>',
  );
  await loaded(page);
  await expectToFit(page, 'divergence-with-code');
});
