import { exampleLog } from '../support/cli.js';
import { button, text, useSite } from './browser.js';

const site = useSite();

test('a running replay shows its progress, and has no verdict once it is cancelled', async () => {
  const logId = await site.server.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
  const page = await site.open(`/replays/new?logId=${logId}&reconciler=tailscale-ingress@fixed`);
  await page.getByLabel('Trials').fill('1000000');
  await button(page, 'Start replay').click();
  await page.getByText(/^[1-9][\d,]* of 1,000,000$/).waitFor();

  await button(page, 'Cancel').click();
  expect(await text(page.locator('.notice'))).toBe('This run was cancelled, so it has no verdict');
});

test('an upload on a slow line shows its progress, and stores nothing once it is cancelled', async () => {
  const page = await site.open('/');
  await page.getByText('Drop a log here').waitFor();
  const before = (await site.server.get('logs')).body;
  const network = await page.context().newCDPSession(page);
  await network.send('Network.enable');
  await network.send('Network.emulateNetworkConditions', {
    offline: false,
    latency: 0,
    downloadThroughput: -1,
    uploadThroughput: 100_000,
  });
  const buffer = Buffer.alloc(20 * 2 ** 20, '\n');
  await page.locator('input[type=file]').setInputFiles({ name: 'slow.jsonl', mimeType: 'text/plain', buffer });
  await page.getByText(/^[\d.]+ [KM]iB of 20\.0 MiB$/).waitFor();

  await button(page, 'Cancel').click();
  expect(await text(page.getByRole('alert'))).toBe('The upload was cancelled.');
  expect((await site.server.get('logs')).body).toEqual(before);
});
