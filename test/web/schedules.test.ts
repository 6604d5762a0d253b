import { exampleLog } from '../support/cli.js';
import { moduleFolder } from '../support/service.js';
import { button, link, text, useSite } from './browser.js';
import { expectToFit, hasFocus, press } from './looks.js';
import { TICKET_LOG, tickets } from './modules.js';

const modules = moduleFolder([]);
modules.write('tickets.js', tickets('tickets', 2));
const site = useSite({ args: ['--reconcilers', modules.path] });
afterAll(() => modules.remove());

async function ticketSchedule(reconciler: string, settings = {}): Promise<string> {
  const { body: log } = await site.server.post('logs?name=tickets', TICKET_LOG);
  const replay = { logId: log.id, reconciler, trials: 1 };
  return (await site.server.post('schedules', { name: 'Tickets', cron: '30 6 1 1 *', replay, ...settings })).body.id;
}

test('the keyboard alone makes a schedule, runs it and deletes it', async () => {
  await site.server.upload(exampleLog('flagger-linkerd.audit.jsonl'));
  const page = await site.open('/schedules');
  await press(link(page, 'New schedule'));
  await press(page.getByLabel('Name', { exact: true }), 'k');
  await press(page.getByLabel('Trials'), '2');
  await press(button(page, 'Create schedule'));
  await press(button(page, 'Run now'));
  await page.getByRole('row', { name: 'flagger-services@fixed' }).getByText('clean').waitFor();
  expect((await site.server.get('schedules')).body.items).toMatchObject([{ name: 'k', replay: { trials: 2 } }]);

  await press(button(page, 'Delete…'));
  await press(page.getByRole('dialog').getByRole('button', { name: /^Delete/ }));
  await link(page, 'New schedule').first().waitFor();
  expect((await site.server.get('schedules')).body.items).toEqual([]);
});

test('a schedule is created, run, paused, edited and deleted', async () => {
  await site.server.upload(exampleLog('flagger-linkerd.audit.jsonl'));
  const page = await site.open('/schedules');
  await link(page, 'New schedule').click();
  await page.getByLabel('Name', { exact: true }).fill('nightly');
  await page.getByLabel('Cron').fill('at dawn');
  await page.getByLabel('linkerd-leak').check();
  await page.getByLabel('Trials').fill('3');
  await page.getByText('More options').click();
  await page
    .getByLabel('Invariants')
    .fill('- {name: named, for: {apiVersion: v1, kind: Service}, expression: has(object.metadata.name)}');
  await button(page, 'Create schedule').click();
  expect(await text(page.locator('.field', { has: page.getByLabel('Cron') }).getByRole('alert'))).toMatch(
    /^Not a cron expression/,
  );

  await page.getByLabel('Cron').fill('0 6 1 1 *');
  await button(page, 'Create schedule').click();
  await button(page, 'Run now').click();
  await page.getByRole('row', { name: 'flagger-services@linkerd-leak' }).getByText('1 error').waitFor();

  await button(page, 'Pause').click();
  await button(page, 'Resume').waitFor();
  const [before] = (await site.server.get('schedules')).body.items;
  expect(before).toMatchObject({ paused: true, replay: { trials: 3, invariants: [{ name: 'named' }] } });

  await link(page, 'Edit').click();
  await page.getByLabel('Window').fill('24h');
  await button(page, 'Save').click();
  await page.getByText('The last 24h').waitFor();
  const [after] = (await site.server.get('schedules')).body.items;
  expect(after).toEqual({ ...before, window: '24h' });

  await button(page, 'Delete…').click();
  await button(page, 'Delete').click();
  await page.getByText('No schedules yet').waitFor();
});

test('a schedule whose pinned version has gone says so, and an edit does not unpin it', async () => {
  modules.write('shrinking.js', tickets('shrinking', 4));
  const id = await ticketSchedule('shrinking@v4');
  modules.write('shrinking.js', tickets('shrinking', 2));
  await site.server.get('reconcilers');
  const page = await site.open(`/schedules/${id}`);
  expect(await text(page.locator('.notice.warn'))).toContain('v4');

  await link(page, 'Edit').click();
  await page.getByText('shrinking no longer has the version v4').waitFor();
  await expectToFit(page, 'schedule-edit-gone');
  await page.getByLabel('Window').fill('7d');
  await button(page, 'Save').click();
  await page.getByText('The last 7d').waitFor();
  expect((await site.server.get(`schedules/${id}`)).body.replay.reconciler).toBe('shrinking@v4');
});

test('a schedule that follows a name shows the log that matches now, and suggests by that log', async () => {
  await site.server.upload(exampleLog('flagger-linkerd.audit.jsonl'), 'name=prod-monday');
  await site.server.upload(exampleLog('ingress-foreign-class.audit.jsonl'), 'name=staging');
  const page = await site.open('/schedules/new');
  const reconciler = page.getByLabel('Reconciler', { exact: true });
  expect(await reconciler.inputValue()).toMatch(/^tailscale/);

  await page.getByLabel('Follow a name').fill('test-*');
  await page.getByText('No log matches yet').waitFor();
  await page.getByLabel('Follow a name').fill('prod-*');
  await page.getByText('A run would now take prod-monday.').waitFor();
  expect(await reconciler.inputValue()).toBe('flagger-services');

  await page.getByLabel('Name', { exact: true }).fill('following');
  await button(page, 'Create schedule').click();
  await page.getByText('The newest named prod-*, which is now prod-monday').waitFor();
});

test('runs are shown on the schedule’s clock, and their list keeps focus and scroll as it grows', async () => {
  const id = await ticketSchedule('tickets', { timezone: 'Asia/Kolkata' });
  const run = async () => {
    const { body } = await site.server.post(`schedules/${id}/run`);
    return (await site.server.get(`replays/${body.id}?wait=100`)).body;
  };
  const oldest = await run();
  for (let count = 0; count < 2; count++) await run();
  const page = await site.open(`/schedules/${id}`, { viewport: { width: 360, height: 400 } });

  expect(await text(page.locator('.facts time'))).toMatch(/^\d{4}-01-01 06:30:00 \+05:30$/);
  const inKolkata = new Date(Date.parse(oldest.createdAt) + 5.5 * 3_600_000).toISOString();
  expect(await text(page.locator('tbody time').last())).toBe(`${inKolkata.slice(0, 19).replace('T', ' ')} +05:30`);

  const held = page.locator(`a[href="/replays/${oldest.id}"]`);
  await held.focus();
  const before = (await held.boundingBox())!.y;
  await page.locator(`a[href="/replays/${(await run()).id}"]`).waitFor();
  expect(await hasFocus(held)).toBe(true);
  expect((await held.boundingBox())!.y).toBeCloseTo(before, -1);
});
