import type { Page } from 'playwright-core';
import { moduleFolder, replayed } from '../support/service.js';
import { button, finished, link, text, texts, useSite } from './browser.js';
import { expectToFit, loaded, missedByTab, press } from './looks.js';
import { NO_ZERO, SET_ONCE_LOG, setOnce, TICKET_LOG, tickets, ZERO_OPTIONS } from './modules.js';

const BROKEN_RULE = 'The invariant no-zero is broken';

// A divergence's id holds its reconciler's name, so each test has a reconciler of its own.
const modules = moduleFolder([]);
for (const name of ['traced', 'mended', 'compared', 'seen', 'orphaned']) modules.write(`${name}.js`, tickets(name));
for (const name of ['parted', 'noted', 'meant']) modules.write(`${name}.js`, setOnce(name));
const site = useSite({ args: ['--reconcilers', modules.path] });
afterAll(() => modules.remove());

const upload = async (name: string, log: string): Promise<string> =>
  (await site.server.post(`logs?name=${name}`, log)).body.id;
const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

async function zeroTicket(name: string, options = {}, logId?: string) {
  logId ??= await upload(name, TICKET_LOG);
  const { id, report } = await replayed(site.server, logId, `${name}@v9`, { ...ZERO_OPTIONS, ...options });
  const found = report.divergences.find(({ kind }: { kind: string }) => kind === 'invariant');
  return { logId, replayId: id, url: found && `/divergences/${found.id}` };
}

async function twoFaults(name: string) {
  const { id, report } = await replayed(site.server, await upload(name, SET_ONCE_LOG), name, { perturb: [] });
  return { replayId: id, url: `/divergences/${report.divergences[0].id}` };
}

async function mute(page: Page, opener: ReturnType<typeof button>, note: string) {
  await opener.click();
  await page.getByRole('textbox', { name: 'Note' }).fill(note);
  await button(page, 'Mute').click();
  await page.locator('.notice', { hasText: note }).waitFor();
}

test('a finding that needs what-if, a rule, a window and a seed is traced through twelve versions', async () => {
  const logId = await upload('traced', TICKET_LOG);
  for (const without of [{ whatIf: undefined }, { invariants: undefined }, { to: undefined }, { seed: 3 }])
    expect((await zeroTicket('traced', without, logId)).url).toBeUndefined();
  const page = await site.open((await zeroTicket('traced', {}, logId)).url);

  await press(button(page, 'Find the version that introduced it'));
  const answer = section(page, 'Since when?');
  expect(await text(answer.locator('.notice'))).toBe('Since v7 v6 does not have it. It is gone in v11.');
  expect((await texts(answer.locator('.version-strip li'))).join(', ')).toBe(
    'v1 absent, v2 absent, v3 unknown, v4 absent, v5 absent, v6 absent, ' +
      'v7 introduced, v8 present, v9 present, v10 present, v11 fixed, v12 absent',
  );

  await page.reload();
  await answer.getByText('Since v7').waitFor();
  await loaded(page);
  expect(await missedByTab(page)).toEqual([]);
  await expectToFit(page, 'divergence-traced');
});

test('whether a fix worked is one click, and so is the whole log with the same options', async () => {
  const { url, logId } = await zeroTicket('mended');
  const page = await site.open(url);
  const fix = section(page, 'Did the fix work?');
  const answerOf = async (version: string) => {
    await fix.getByLabel('Version').selectOption(version);
    await button(fix, 'Run the reproduction').click();
    return text(fix.locator('.notice-title', { hasText: version }));
  };

  expect(await fix.getByLabel('Version').inputValue()).toBe('v12');
  expect(await answerOf('v10')).toBe('No: v10 still has it');
  expect(await answerOf('v3')).toBe('Unknown: v3 could not be judged');
  expect(await page.locator('main .notice.good').count()).toBe(0);
  expect(await answerOf('v12')).toBe('Yes: v12 passes the reproduction');
  await page.locator('.byline').getByText('resolved').waitFor();
  await section(page, 'Changes of state')
    .getByRole('row', { name: /v12.*resolved/ })
    .waitFor();
  await expectToFit(page, 'divergence-resolved');

  await press(button(fix, 'Replay the whole log'));
  await page.getByRole('heading', { name: 'mended@v12' }).waitFor();
  expect(await text(section(page, 'Options'))).toMatch(
    /Seed 2 Further checks what-if To .*03:01:00 UTC Invariants no-zero/,
  );

  await zeroTicket('mended', {}, logId);
  await page.goto(url);
  await fix.getByText('v12 passed the reproduction, but it has been seen since').waitFor();
  expect(await page.locator('main .notice.good').count()).toBe(0);
});

test('each sighting stays with its log and options, and a replay says what it resolved', async () => {
  const first = await zeroTicket('seen');
  const second = await zeroTicket('seen', { trials: 3 }, await upload('staging', TICKET_LOG));
  const page = await site.open(first.url);

  expect(await texts(section(page, 'Sightings').locator('tbody tr'))).toEqual([
    expect.stringMatching(/^seen@v9 .*shown above Trials: 3 .* staging ConfigMap shop\/cart/),
    expect.stringMatching(/^seen@v9 error what-if Trials: 2 .* seen ConfigMap shop\/cart/),
  ]);
  await link(page, 'seen@v9').last().click();
  await section(page, 'When it happens').getByText('This replay, on seen').waitFor();

  for (const name of ['seen', 'staging']) {
    await page.goto('/divergences?kind=invariant');
    await page.getByLabel('Log').selectOption({ label: name });
    await page.waitForURL(/logId/);
    await page.getByRole('row', { name: 'seen@v9' }).waitFor();
  }

  const mending = await replayed(site.server, second.logId, 'seen@v11', ZERO_OPTIONS);
  await page.goto(`/replays/${mending.id}`);
  await link(section(page, 'Resolved by this replay'), BROKEN_RULE).waitFor();
  await expectToFit(page, 'replay-clean');
  await link(page, BROKEN_RULE).click();
  expect(await texts(section(page, 'Changes of state').locator('.badge'))).toEqual(['resolved', 'opened']);

  await mute(page, button(page, 'Mute…'), 'in case it comes back');
  await page.goto('/divergences?state=muted');
  expect(await text(page.getByRole('row', { name: 'seen@v9' }))).toContain('resolved muted');
});

test('a comparison from a replay keeps its options, fits twelve versions, and is run again and deleted', async () => {
  const page = await site.open(`/replays/${(await zeroTicket('compared')).replayId}`);
  await press(link(page, 'Compare versions'));
  await press(button(page, 'Compare'));

  const standings = await texts(page.getByRole('group', { name: BROKEN_RULE }).getByRole('listitem'));
  expect(standings).toHaveLength(12);
  expect(standings).toEqual(expect.arrayContaining(['v6 absent', 'v7 introduced', 'v11 fixed']));
  expect(await text(section(page, 'Options'))).toMatch(
    /Trials 2 Seed 2 Further checks what-if To .* Invariants no-zero/,
  );
  await expectToFit(page, 'comparison-of-twelve');

  const firstUrl = page.url();
  await press(button(page, 'Run again'));
  await page.waitForURL((url) => url.href !== firstUrl);
  expect(await text(section(page, 'Options'))).toContain('Invariants no-zero');
  await press(button(page, 'Delete…'));
  await press(button(page, 'Delete'));
  expect(await texts(page.getByRole('link', { name: 'compared' }).and(page.locator('.row-title')))).toEqual([
    'compared: 12 versions, v1 → v12',
  ]);
});

test('one of two separate faults is muted by itself, and the muted filter lists the divergence', async () => {
  const { url } = await twoFaults('parted');
  const page = await site.open(url);
  const part = (path: string) => section(page, '2 separate faults').getByRole('row', { name: path });

  expect(await text(page.locator('.act.right'))).toContain('data.text: new');
  await mute(page, button(part('status.host'), 'Mute this one…'), 'hosts never move');
  expect(await text(page.locator('.notice'))).toBe('Muted in Widget status.host. hosts never move Unmute');
  expect([await text(part('status.host')), await text(part('data.text'))]).toEqual([
    expect.stringContaining('muted'),
    expect.not.stringContaining('muted'),
  ]);
  await expectToFit(page, 'divergence-with-parts');

  const list = await site.open('/divergences?state=muted');
  expect(await text(list.getByRole('row', { name: 'parted@v1' }))).toContain('open partly muted');
  await button(page, 'Unmute').click();
  await page.locator('.notice').waitFor({ state: 'detached' });
  expect((await site.server.get(url.slice(1))).body.mutes).toEqual([]);
});

test('the Markdown has the note that the page shows, and a click on Mute just after Copy is not lost', async () => {
  const page = await site.open((await twoFaults('noted')).url);
  const copied = async () => {
    await button(page, 'Copy as Markdown').click();
    await page.getByText('Copied').waitFor();
    return clipboard(page);
  };

  await mute(page, button(page, 'Mute…'), 'first thought');
  expect(await copied()).toContain('first thought');
  await mute(page, button(page, 'Mute…'), 'second thought');
  expect(await copied()).toContain('second thought');
  expect(await clipboard(page)).not.toContain('first thought');
  await button(page, 'Unmute').click();
  await page.locator('.notice').waitFor({ state: 'detached' });
  expect(await copied()).not.toContain('thought');

  // As a hand does it: the button is pressed where it was, and let go a moment later.
  const box = (await button(page, 'Mute…').boundingBox())!;
  await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2, { delay: 100 });
  await page.getByRole('dialog').waitFor();
  await expectToFit(page, 'dialog-mute');
});

test('an expect entry is copied into a new replay, whose page lists what it accepted', async () => {
  const { url, replayId } = await twoFaults('meant');
  const page = await site.open(url);
  await button(page.locator('.command', { has: page.getByLabel('Expect entry') }), 'Copy').click();
  await page.getByText('Copied').waitFor();
  const entry = await clipboard(page);

  await page.goto(`/replays/new?replayId=${replayId}`);
  await page.getByLabel('Intended differences').fill(entry.replace('Say why this is meant.', 'Made once.'));
  await button(page, 'Start replay').click();
  expect(await text(section(page, 'Accepted differences'))).toMatch(/ConfigMap data.* history-dependent .*Made once/);
  await expectToFit(page, 'replay-accepted');
});

test('deleting a log says what stays and stops, and later pages say that it was deleted', async () => {
  const { logId, replayId, url } = await zeroTicket('orphaned');
  const reconcilers = ['orphaned@v6', 'orphaned@v7'];
  const comparison = await finished(site.server, 'comparisons', { logId, reconcilers, trials: 1 });
  const replay = { logId, reconciler: 'orphaned', invariants: [NO_ZERO] };
  const { body: schedule } = await site.server.post('schedules', { name: 'Nightly', cron: '0 6 1 1 *', replay });
  const page = await site.open(`/logs/${logId}`);

  await button(page, 'Delete…').click();
  expect(await text(page.getByRole('dialog').locator('.facts'))).toMatch(
    /Stays 1 replay, 1 comparison and \d divergences?\..* Stops The schedule Nightly fails/,
  );
  await expectToFit(page, 'dialog-delete-log');
  await button(page, 'Delete').click();
  await page.waitForURL('/logs');

  const later = [url, `/replays/${replayId}`, '/replays', `/comparisons/${comparison.id}`, '/comparisons'];
  later.push(`/schedules/${schedule.id}`, `/schedules/${schedule.id}/edit`, `/replays/new?replayId=${replayId}`);
  for (const path of [...later, `/logs/${logId}`]) {
    await page.goto(path);
    await page.locator('main').getByText('deleted').first().waitFor();
    await loaded(page);
    const deadEnds = await page.locator(`[role=alert], a[href^="/logs/${logId}"]`).count();
    expect({ path, deadEnds }).toEqual({ path, deadEnds: 0 });
  }
  await expectToFit(page, 'log-deleted');
});
