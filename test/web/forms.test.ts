import type { Locator, Page } from 'playwright-core';
import { fight } from '../check/logs.js';
import { jsonLines } from '../events/builders.js';
import { moduleFolder, replayed } from '../support/service.js';
import { button, link, text, useSite } from './browser.js';
import { expectToFit, hasFocus, press } from './looks.js';
import { NO_ZERO, TICKET_LOG, tickets, ZERO_OPTIONS } from './modules.js';

const modules = moduleFolder([]);
modules.write('tickets.js', tickets('tickets'));
const site = useSite({ args: ['--reconcilers', modules.path] });
let logId: string;

beforeAll(async () => {
  logId = (await site.server.post('logs?name=tickets', TICKET_LOG)).body.id;
});
afterAll(() => modules.remove());

const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });

/** Submits the form, and gives the replay that it started. */
async function started(page: Page) {
  await press(button(page, 'Start replay'));
  await page.waitForURL(/replays\/(?!new)/);
  return (await site.server.get(`${new URL(page.url()).pathname.slice(1)}?wait=100`)).body;
}

function isInView(target: Locator) {
  return target.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
}

test('“New replay” from a replay keeps every option', async () => {
  const earlier = await replayed(site.server, logId, 'tickets@v9', {
    ...ZERO_OPTIONS,
    from: '2025-03-01T03:00:05Z',
    perturb: ['restart'],
    namespace: ['shop', 'fleet'],
    actor: ['operator'],
    drift: true,
    expect: [{ kind: 'failing', reason: 'It waits.' }],
    standIns: false,
    minFidelity: 0.5,
  });
  const page = await site.open(`/replays/${earlier.id}`);
  await press(link(page, 'New replay'));
  await page.getByLabel('Least fidelity').waitFor();
  await expectToFit(page, 'replays-new-filled');

  const { reconciler, options } = await started(page);
  expect({ reconciler, options }).toEqual({ reconciler: 'tickets@v9', options: earlier.options });
});

test.each([
  ['2025-03-01 03:00:10 UTC', '2025-03-01T03:00:10Z', '2025-03-01T03:00:10.999999Z'],
  ['03:00:10', '2025-03-01T03:00:10Z', '2025-03-01T03:00:10.999999Z'],
  ['2025-03-01 04:00:10 +01:00', '2025-03-01T04:00:10+01:00', '2025-03-01T04:00:10.999999+01:00'],
  ['#1', '2025-03-01T03:00:10.000000Z', '2025-03-01T03:00:10.000000Z'],
])('a replay from and to %s has that event', async (typed, from, to) => {
  const page = await site.open(`/replays/new?logId=${logId}`);
  await field(page, 'Trials').fill('1');
  await page.getByText('More options').click();
  for (const name of ['From', 'To']) await field(page, name).fill(typed);

  expect(await started(page)).toMatchObject({ options: { from, to }, report: { events: { replayed: 1 } } });
});

test('an error stands beside its field, in view, in the form’s words', async () => {
  const page = await site.open(`/replays/new?logId=${logId}`, { viewport: { width: 360, height: 500 } });
  const rule = (changes: object) => JSON.stringify([NO_ZERO, { ...NO_ZERO, ...changes }]);
  const mistakes = [
    ['Trials', '0', 'Give a whole number from 1 up.'],
    ['Trials', '999,999,999', /^It is over the limit of \d+ trials/],
    ['Seed', '99999999999999999999', 'Give a whole number of up to 15 digits.'],
    ['From', 'yesterday', /^Give an event such as #300, or a time/],
    ['To', '#77', 'This log has no event #77.'],
    ['Least fidelity', '2', 'Give a share from 0 to 1.'],
    ['Invariants', '- a: [', /^This is not YAML/],
    ['Invariants', rule({ for: undefined }), 'Entry 2 lacks a valid "for".'],
    ['Invariants', rule({ colour: 'red' }), 'Entry 2 cannot have "colour".'],
    ['Invariants', rule({ expression: '1 +' }), /^Entry 2, "expression": /],
  ] as const;

  await page.getByText('More options').click();
  for (const [name, typed, message] of mistakes) {
    await field(page, name).fill(typed);
    await page.getByText('More options').click();
    await button(page, 'Start replay').click();
    const error = page
      .locator('.field', { has: field(page, name) })
      .getByRole('alert')
      .filter({ hasText: message });
    await error.waitFor();

    expect([name, await isInView(error), await hasFocus(field(page, name))]).toEqual([name, true, true]);
    expect(await field(page, name).inputValue()).toBe(typed);
    await page.locator('details').evaluate((details) => details.setAttribute('open', ''));
    await field(page, name).fill('');
  }
  await expectToFit(page, 'replays-new-error');
});

test('a log is checked with no reconciler, and what that finds has a page', async () => {
  const { body: log } = await site.server.post('logs?name=fight', jsonLines(fight(0, 60, 1)));
  const page = await site.open(`/logs/${log.id}`);
  await press(link(page, 'Check'));
  await page.getByLabel('Grace period').waitFor();
  expect(await field(page, 'Trials').count()).toBe(0);
  await expectToFit(page, 'check-new');

  expect(await started(page)).toMatchObject({ reconciler: null });
  expect(await text(page.locator('.verdict'))).toMatch(/^Diverged .* with no reconciler\. Checked For .*hot-loop/);
  await link(page, 'An object is rewritten without pause').waitFor();
  await expectToFit(page, 'check');
  await press(link(page, 'An object is rewritten without pause'));
  await button(page, 'Check the log again').waitFor();
  expect(await page.getByText('Since when?').count()).toBe(0);
  await expectToFit(page, 'divergence-in-log');
});
