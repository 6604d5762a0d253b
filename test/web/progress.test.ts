import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { exampleLog } from '../support/cli.js';
import { button, link, text, useSite } from './browser.js';
import { expectToFit } from './looks.js';

const site = useSite();

test('a running replay shows its phase, its time and its findings so far, and has no verdict once it is cancelled', async () => {
  const logId = await site.server.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
  const page = await site.open(`/replays/new?logId=${logId}&reconciler=tailscale-ingress@early-return`);
  await page.getByLabel('Trials').fill('1,000,000');
  await button(page, 'Start replay').click();
  await page.getByText(/^[1-9][\d,]* of 1,000,000$/).waitFor();
  await page.getByRole('heading', { name: 'Running trials…' }).waitFor();
  await page.getByLabel('Found so far').getByText('A watch handler gives up').waitFor();
  const elapsed = await text(page.getByRole('timer'));
  await page.getByRole('timer').filter({ hasNotText: elapsed }).waitFor();
  await expectToFit(page, 'replay-running');

  await button(page, 'Cancel').click();
  expect(await text(page.locator('.notice'))).toBe('This run was cancelled, so it has no verdict');
});

async function slowPage(): Promise<{ page: Page; setSpeed(bytesPerSecond: number): Promise<unknown> }> {
  const page = await site.open('/');
  await page.getByText('Drop a log here').waitFor();
  const network = await page.context().newCDPSession(page);
  await network.send('Network.enable');
  const line = { offline: false, latency: 0, downloadThroughput: -1 };
  const setSpeed = (uploadThroughput: number) =>
    network.send('Network.emulateNetworkConditions', { ...line, uploadThroughput });
  await setSpeed(100_000);
  return { page, setSpeed };
}

const choose = (page: Page, name: string, buffer: Buffer) =>
  page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer });

test('an upload on a slow line shows its progress, and stores nothing once it is cancelled', async () => {
  const { page } = await slowPage();
  const before = (await site.server.get('logs')).body;
  await choose(page, 'slow.jsonl', Buffer.alloc(4 * 2 ** 20, '\n'));
  await page.getByText(/^[\d.]+ [KM]iB of 4\.0 MiB$/).waitFor();

  await button(page, 'Cancel').click();
  expect(await text(page.getByRole('alert'))).toBe('The upload was cancelled.');
  expect((await site.server.get('logs')).body).toEqual(before);
});

test('an upload’s progress goes on when its page is left, and ends with a link', async () => {
  const { page, setSpeed } = await slowPage();
  const log = readFileSync(exampleLog('ingress-foreign-class.audit.jsonl'));
  await choose(page, 'left.jsonl', Buffer.concat([log, Buffer.alloc(4 * 2 ** 20, ' ')]));
  const progress = page.getByText(/^[\d.]+ [KM]iB of [\d.]+ MiB$/);
  await progress.waitFor();

  await link(page, 'Schedules').click();
  await page.getByText('No schedules yet').waitFor();
  await progress.filter({ hasNotText: await text(progress) }).waitFor();
  await expectToFit(page, 'upload-elsewhere');
  await link(page, 'Logs').click();
  await page.locator('.drop').locator(progress).waitFor();
  await link(page, 'Schedules').click();

  await setSpeed(-1);
  await link(page.getByRole('region', { name: 'Upload' }), 'left.jsonl').click();
  await page.getByRole('heading', { name: 'left.jsonl' }).waitFor();
});
