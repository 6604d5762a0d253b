import type { Page } from 'playwright-core';
import { edit, times } from '../check/logs.js';
import { audit, jsonLines, kubernetesEvent, stored } from '../events/builders.js';
import { configMap } from '../support/service.js';
import { button, link, text, texts, useSite } from './browser.js';
import { expectToFit, press } from './looks.js';

const [OBJECTS, EVENTS] = [200, 5_000];
const site = useSite();
let logId: string;

/** A watch stream in which each ConfigMap counts up. */
beforeAll(async () => {
  const lines = Array.from({ length: EVENTS }, (_, index) => {
    const name = `map-${String(index % OBJECTS).padStart(3, '0')}`;
    const metadata = { namespace: 'shop', name, uid: name, resourceVersion: String(index + 1) };
    const object = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata,
      data: { count: String(Math.floor(index / OBJECTS)) },
    };
    return JSON.stringify({ type: index < OBJECTS ? 'ADDED' : 'MODIFIED', object });
  });
  logId = (await site.server.post('logs?name=counters', lines.join('\n'))).body.id;
});

test('a long log is drawn a page of lanes at a time, and zooms', async () => {
  const page = await site.open(`/logs/${logId}`);
  expect(await texts(page.locator('.lane-name'))).toHaveLength(25);
  expect(await page.locator('.track a').count()).toBeLessThanOrEqual(25 * 60);

  await link(page, 'Next').click();
  await link(page, 'ConfigMap shop/map-025').waitFor();

  await page.locator('.bars a').nth(30).click();
  await link(page, 'Zoom out').waitFor();
  const [from, to] = await Promise.all(
    ['From', 'To'].map((name) => page.getByLabel(name, { exact: true }).inputValue()),
  );
  expect(Number(from)).toBeGreaterThan(EVENTS * 0.4);
  expect(Number(to)).toBeLessThan(EVENTS * 0.6);
});

test('the keyboard alone reaches an event’s diff, whose URL shows it again', async () => {
  const page = await site.open(`/logs/${logId}?to=1000`);
  await page.getByLabel('Name contains').pressSequentially('map-15');
  await page.keyboard.press('Enter');
  await link(page, 'ConfigMap shop/map-150').waitFor();
  const onLane = () => page.evaluate(() => document.activeElement!.matches('.lane-name'));
  for (let presses = 0; presses < 20 && !(await onLane()); presses++) await page.keyboard.press('Tab');
  for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);

  const diff = /^#552 updated .*data\.count Before 1 After 2/;
  expect(await text(page.locator('.event[aria-current]'))).toMatch(diff);
  const again = await site.open(page.url());
  expect(await text(again.locator('.event[aria-current]'))).toMatch(diff);
  expect(await again.getByLabel('Name contains').inputValue()).toBe('map-15');
});

test('a value of many lines has only its changes marked', async () => {
  const version = (hosts: string[]) =>
    JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Pool', metadata: { name: 'a' }, spec: { hosts } });
  const middle = Array(10).fill('unchanged.example');
  const { body: log } = await site.server.post(
    'logs',
    [version(['a', ...middle, 'b']), version(['c', ...middle, 'd'])].join('\n'),
  );

  const page = await site.open(`/logs/${log.id}`);
  expect(await texts(page.locator('.event mark'))).toEqual(['a', 'b', 'c', 'd']);
  await site.server.delete(`logs/${log.id}`);
});

test('a long value that differs late shows that part, and all of itself on request', async () => {
  const settings = (level: string) => `${'unchanged: true\n'.repeat(300)}level: ${level}\n`;
  const version = (level: string) => JSON.stringify(configMap('long', { settings: settings(level) }));
  const { body: log } = await site.server.post('logs', [version('info'), version('debug')].join('\n'));

  const page = await site.open(`/logs/${log.id}`);
  const field = page.locator('.field-values', { has: page.locator('mark') });
  expect(await texts(field.locator('mark'))).toEqual(['info', 'debug']);
  expect(
    await field.locator('pre').evaluateAll((all) => all.map((pre) => pre.scrollHeight - pre.clientHeight)),
  ).toEqual([0, 0]);
  expect((await field.innerText()).length).toBeLessThan(500);

  await button(field, 'Show all').click();
  await button(field, 'Show less').waitFor();
  expect(await field.locator('pre').allTextContents()).toEqual([settings('info'), settings('debug')]);
  await site.server.delete(`logs/${log.id}`);
});

test('a filter that matches nothing says so, and Back undoes it', async () => {
  const page = await site.open(`/logs/${logId}`);
  await page.getByLabel('Name contains').fill('absent');
  await page.keyboard.press('Enter');
  await page.getByText('No object matches these filters').waitFor();
  await page.goBack();
  await link(page, 'ConfigMap shop/map-000').waitFor();
  expect(await page.getByLabel('Name contains').inputValue()).toBe('');
});

async function filter(page: Page, values: Record<string, string>) {
  for (const [name, value] of Object.entries(values)) {
    await page.getByLabel(name, { exact: true }).fill(value);
    await page.keyboard.press('Enter');
  }
}

/** The numbers of the events in the panel, once it has these. */
async function expectEvents(page: Page, numbers: string[]) {
  await page.waitForFunction(
    (wanted) => [...document.querySelectorAll('.event strong')].map((one) => one.textContent).join() === wanted,
    numbers.join(),
  );
}

test('From and To take an event’s time or number as the page prints it', async () => {
  const edits = times(1200, (index) => edit(index + 0.5, { count: `${index}` }));
  const { body: log } = await site.server.post('logs', jsonLines(edits));
  const page = await site.open(`/logs/${log.id}?from=300&to=301`);
  const shown = await text(page.locator('.event time').first());
  const edge = await text(page.locator('.axis-ends span').first());

  for (const [typed, number] of [
    [shown, '#300'],
    ['#1,100', '#1100'],
    [shown.slice(11, 19), '#300'],
    ['#7', '#7'],
    [edge, '#300'],
  ]) {
    await filter(page, { From: typed!, To: typed! });
    await expectEvents(page, [number!]);
  }

  await filter(page, { From: 'teatime' });
  expect(await text(page.locator('.field', { hasText: 'From' }).getByRole('alert'))).toContain(
    'Give an event such as #300',
  );
  await site.server.delete(`logs/${log.id}`);
});

test('a selected object stays selected through a zoom and a filter, with its events in range', async () => {
  const page = await site.open(`/logs/${logId}`);
  await page.locator('.lane', { hasText: 'map-003' }).locator('.track a').last().click();
  await expectEvents(page, ['#4804']);

  await page.locator('.bars a').first().click();
  await expectEvents(page, ['#4', '#204']);
  await page.locator('.lane.selected .track a').last().click();
  await filter(page, { 'Name contains': 'map-00', To: '100' });
  await expectEvents(page, ['#4']);
  expect(await text(page.getByLabel('Changes').getByRole('heading'))).toBe('ConfigMap shop/map-003');
});

test('a deletion and a creation in one column are drawn as recreated, and the reverse as deleted', async () => {
  const again = (name: string, version: number) => stored(name, version, { metadata: { uid: `${name}-again` } });
  const { body: log } = await site.server.post(
    'logs',
    jsonLines([
      audit(1, 'create', stored('back', 1)),
      audit(2, 'delete', stored('back', 2)),
      audit(3, 'create', again('back', 3)),
      audit(4, 'create', stored('brief', 4)),
      audit(5, 'delete', stored('brief', 5)),
      ...times(400, (index) => edit(10 + index, { count: `${index}` })),
    ]),
  );
  const page = await site.open(`/logs/${log.id}`);
  const mark = (name: string) => page.locator('.lane', { hasText: name }).locator('.dot').getAttribute('class');

  expect([await mark('shop/back'), await mark('shop/brief')]).toEqual(['dot recreated', 'dot deleted']);
  await site.server.delete(`logs/${log.id}`);
});

test('Kubernetes Events stand beside their object, and the difference between two moments has its own view', async () => {
  const records = [
    audit(1, 'create', stored('web', 1, { data: { mode: 'a' } })),
    audit(2, 'create', kubernetesEvent(stored('web', 1), 2)),
    ...['b', 'c', 'd'].map((mode, index) => edit(10 + index, { mode })),
  ];
  const { body: log } = await site.server.post('logs?name=reported', jsonLines(records));
  const page = await site.open(`/logs/${log.id}`);
  expect(await text(page.locator('.reported'))).toContain('Stale The copy is out of date');
  await expectToFit(page, 'log-with-kubernetes-events');

  await press(link(page, 'Kubernetes Events'));
  expect(await text(page.locator('tbody'))).toContain('The copy is out of date ConfigMap shop/web mirror');

  await press(link(page, 'What changed'));
  await page.getByText('From the start').waitFor();
  await filter(page, { From: '#1', To: '03:00:11' });
  await page.getByText('2 writes by operator').waitFor();
  expect(await text(page.locator('.field-values'))).toBe('data.mode Before a After c');
  await site.server.delete(`logs/${log.id}`);
});

test('a log is deleted only after a question, which a second Enter does not answer, and its page then says that it is gone', async () => {
  const page = await site.open(`/logs/${logId}`);
  await button(page, 'Delete…').click();
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  for (const key of ['Enter', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect((await site.server.get(`logs/${logId}`)).status).toBe(200);

  await button(page, 'Delete…').click();
  await button(page, 'Delete').click();
  await button(page, 'Load the example').waitFor();
  await page.goBack();
  await page.getByText('This log was deleted').waitFor();
});
