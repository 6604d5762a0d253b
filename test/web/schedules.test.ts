import { exampleLog } from '../support/cli.js';
import { button, link, text, useSite } from './browser.js';

const site = useSite();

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
  expect(await text(page.getByRole('alert'))).toContain('cron');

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
