import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { exampleLog, relist, scratchFolder } from '../support/cli.js';
import { button, finished, link, text, texts, useSite } from './browser.js';
import { hasFocus, press } from './looks.js';

const SCRIPT = '<script>alert("from a log")</script><img src=x onerror=alert(1)>';
const LOG = 'ingress-foreign-class.audit.jsonl';
const EARLY_RETURN = 'A watch handler gives up partway through a List';

const site = useSite();

/** The recorded log, in which the Service shop/web also has a script tag as an annotation. */
function annotatedLog(): string {
  const annotate = (line: string) => {
    const record = JSON.parse(line);
    const { kind, metadata } = record.responseObject ?? {};
    if (kind === 'Service' && metadata.name === 'web') metadata.annotations = { ...metadata.annotations, note: SCRIPT };
    return JSON.stringify(record);
  };
  return readFileSync(exampleLog(LOG), 'utf8').trimEnd().split('\n').map(annotate).join('\n');
}

async function drop(page: Page, name: string, content: string) {
  await page.getByText('Drop a log here').waitFor();
  const dataTransfer = await page.evaluateHandle(
    ([name, content]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content!], name!));
      return transfer;
    },
    [name, content],
  );
  await page.getByText('Drop a log here').dispatchEvent('drop', { dataTransfer });
}

const step = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true });

test('an empty install is one click from an example log, or from its divergence', async () => {
  const [page, other] = [await site.open('/'), await site.open('/')];
  await button(other, 'Replay the example').waitFor();
  await button(page, 'Load the example').click();
  expect(await texts(page.locator('.lane-name'))).toContain('Ingress shop/ingress-nginx');
  await button(other, 'Replay the example').click();
  await link(other, EARLY_RETURN).waitFor();
});

test('a dropped log leads to a page that explains its divergence, and its script tag stays text', async () => {
  const page = await site.open('/');
  await drop(page, LOG, annotatedLog());
  await link(page, 'Replay').click();
  await page.getByLabel('early-return').check();
  await page.getByLabel('Trials').fill('10');
  await button(page, 'Start replay').click();
  await link(page, EARLY_RETURN).click();

  expect(await text(step(page, 'Event'))).toMatch(/Service shop\/web was created by admin .*:342/);
  expect(await text(step(page, 'Watch'))).toContain('The watch on Service');
  expect(await texts(step(page, 'Ingress List, as returned').getByRole('listitem'))).toEqual([
    '1 shop/ingress-nginx blocker',
    '2 shop/ingress-tailscale-1',
    '3 shop/ingress-tailscale-2',
  ]);
  expect(await texts(step(page, 'Work queue').getByRole('listitem'))).toEqual([
    'shop/ingress-tailscale-1 missed',
    'shop/ingress-tailscale-2 missed',
  ]);
  const [wanted, stale] = await texts(step(page, 'Left stale').locator('mark'));
  expect([wanted, stale]).toEqual([expect.stringMatching(/^[\d.]+$/), expect.stringMatching(/^[\d.]+$/)]);
  expect(wanted).not.toBe(stale);

  await button(page, 'Copy as Markdown').click();
  await page.getByText('Copied').waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('ingress-nginx');

  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Download reproduction').click()]);
  const cwd = scratchFolder();
  await download.saveAs(`${cwd}/${download.suggestedFilename()}`);
  const [, ...command] = (await text(page.getByLabel('Command'))).split(' ');
  expect(await relist(command, { cwd })).toMatchObject({ code: 1, stdout: expect.stringContaining('early-return') });

  await link(page, `${LOG}:342`).click();
  const event = await text(page.locator('.event[aria-current]').filter({ hasText: 'apiVersion' }));
  expect(event).toContain(`${LOG}:342`);
  expect(event).toContain(JSON.stringify(SCRIPT));
  expect(await page.locator('main script, main img').count()).toBe(0);
});

test('a comparison shows which version introduced a divergence and which fixed it', async () => {
  const logId = await site.server.upload(exampleLog(LOG));
  const page = await site.open(`/logs/${logId}`);
  await link(page, 'Compare versions').click();
  await page.getByLabel('early-break').uncheck();
  await page.getByLabel('Rehearse the upgrade').check();
  await page.getByLabel('Trials').fill('10');
  await button(page, 'Compare').click();

  const cells = (title: string) => texts(page.getByRole('group', { name: title }).getByRole('listitem'));
  expect(await cells('A watch handler leaves out a key')).toEqual([
    'no-backend-watch present',
    'early-return fixed',
    'fixed absent',
  ]);
  expect(await cells(EARLY_RETURN)).toEqual(['no-backend-watch absent', 'early-return introduced', 'fixed fixed']);
  expect(await texts(page.getByLabel('Upgrades and rollbacks').getByRole('cell'))).toEqual(
    expect.arrayContaining(['early-return → fixed', 'fixed → early-return']),
  );

  await link(page, EARLY_RETURN).click();
  expect(await text(page.locator('.item.blocker'))).toContain('shop/ingress-nginx');
  await link(page, 'This comparison').click();
  expect(await page.locator('.notice.good').innerText()).toBe(
    'No regression\ntailscale-ingress@fixed has no error that tailscale-ingress@no-backend-watch lacks.',
  );
});

test('a divergence is muted for one object, with a note, and unmuted', async () => {
  const logId = await site.server.upload(exampleLog(LOG));
  const { report } = await finished(site.server, 'replays', { logId, reconciler: 'tailscale-ingress@early-return' });
  const route = `divergences/${report.divergences[0].id}`;
  const page = await site.open(`/${route}`);

  await button(page, 'Mute…').click();
  await page.getByRole('textbox', { name: 'Note' }).fill(SCRIPT);
  await page.getByLabel('Applies to').selectOption('Ingress shop/ingress-tailscale-2');
  await page.getByLabel('Until').fill('2099-01-31');
  await button(page, 'Mute').click();
  expect(await text(page.locator('.notice'))).toBe(
    `Muted for shop/ingress-tailscale-2 until 2099-01-31 23:59:59 UTC. ${SCRIPT} Unmute`,
  );

  const list = await site.open('/divergences?state=muted');
  await link(list, EARLY_RETURN).waitFor();

  await button(page, 'Unmute').click();
  await page.locator('.notice').waitFor({ state: 'detached' });
  expect((await site.server.get(route)).body).toMatchObject({ state: 'open', mutes: [] });
});

test('the keyboard alone leads from the list to a divergence, and mutes it', async () => {
  const logId = await site.server.upload(exampleLog('flagger-linkerd.audit.jsonl'));
  const { report } = await finished(site.server, 'replays', { logId, reconciler: 'flagger-services@linkerd-leak' });
  const page = await site.open('/divergences?kind=invariant');

  await press(link(page, 'The invariant no-sidecar-ports is broken'));
  await press(button(page, 'Mute…'));
  await page.getByRole('dialog').waitFor();
  await page.keyboard.type('known');
  await press(button(page, 'Mute'));
  await button(page, 'Unmute').waitFor();

  expect(await hasFocus(button(page, 'Mute…'))).toBe(true);
  expect((await site.server.get(`divergences/${report.divergences[0].id}`)).body).toMatchObject({
    state: 'muted',
    note: 'known',
  });
});

test('a replay or comparison that could not judge never looks clean', async () => {
  const logId = await site.server.upload(exampleLog(LOG));
  const replay = await finished(site.server, 'replays', { logId, reconciler: 'flagger-services@fixed' });
  const reconcilers = ['flagger-services@linkerd-leak', 'flagger-services@fixed'];
  const comparison = await finished(site.server, 'comparisons', { logId, reconcilers });

  for (const [list, id] of [
    ['replays', replay.id],
    ['comparisons', comparison.id],
  ]) {
    const page = await site.open(`/${list}`);
    expect(await text(page.getByRole('row', { name: 'flagger-services' }).first())).toContain('inconclusive');
    await page.goto(`/${list}/${id}`);
    expect(await text(page.locator('.notice-title'))).toMatch(/^Inconclusive/);
    expect(await page.locator('main .good').count()).toBe(0);
  }
});

test('what was checked, and what was not, stand beside a clean verdict', async () => {
  const logId = await site.server.upload(exampleLog(LOG));
  const request = { logId, reconciler: 'tailscale-ingress@fixed', perturb: ['restart'], trials: 2 };
  const { id, report } = await finished(site.server, 'replays', request);
  const page = await site.open(`/replays/${id}`);
  const verdict = page.locator('.verdict');

  expect(await text(verdict.locator('.notice.good'))).toMatch(/^Clean/);
  expect(await text(verdict.getByLabel('Checked', { exact: true }))).toMatch(
    new RegExp(`${report.coverage.reconciles} reconciles in the baseline, with writes to .* restart \\d+/\\d+`),
  );
  expect(await texts(verdict.getByLabel('Not checked').getByRole('listitem'))).toEqual(
    expect.arrayContaining(report.notChecked.map(({ check, reason }) => `${check}: ${reason}`)),
  );
  expect(report.notChecked).not.toEqual([]);
});

test('a file that is no log is refused with the reason, and the next can be chosen', async () => {
  const page = await site.open('/');
  await drop(page, 'notes.txt', 'Buy milk.\n');
  expect(await text(page.getByRole('alert'))).toContain('notes.txt');

  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Choose files…').click()]);
  await chooser.setFiles(
    ['ingresses', 'services'].map((kind) => exampleLog(`ingress-foreign-class.${kind}.watch.json`)),
  );
  expect(await texts(page.locator('.lane-name'))).toEqual(
    expect.arrayContaining(['Service shop/web', 'Ingress shop/ingress-nginx']),
  );
});
