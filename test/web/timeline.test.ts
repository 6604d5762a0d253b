import { configMap } from '../support/service.js';
import { button, link, text, texts, useSite } from './browser.js';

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

test('a log is deleted only after a question, and its page then says that it is gone', async () => {
  const page = await site.open(`/logs/${logId}`);
  await button(page, 'Delete…').click();
  await page.keyboard.press('Escape');
  expect((await site.server.get(`logs/${logId}`)).status).toBe(200);

  await button(page, 'Delete…').click();
  await button(page, 'Delete').click();
  await button(page, 'Load the example').waitFor();
  await page.goBack();
  expect(await text(page.getByRole('alert'))).toContain(logId);
});
