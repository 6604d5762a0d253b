import { cpSync, rmSync } from 'node:fs';
import { answerTo, released } from '../released/support.js';
import { scratchFolder } from '../support/cli.js';
import { text, useSite } from './browser.js';
import { expectToFit, follow, loaded } from './looks.js';

const dataFolder = scratchFolder();
cpSync(released('database'), dataFolder, { recursive: true });
const site = useSite({ dataFolder, args: ['--reconcilers', released('reconcilers')] });
afterAll(() => rmSync(dataFolder, { recursive: true }));

test('everything that the first release stored has a page, and its verdicts claim no coverage', async () => {
  const page = await site.open('/');
  for (const noun of ['divergences', 'comparisons', 'schedules', 'replays']) {
    for (const { id, summary } of answerTo(noun).items) {
      await follow(page, `/${noun}/${id}`);
      await loaded(page);
      expect({ noun, id, alerts: await page.getByRole('alert').allInnerTexts() }).toEqual({ noun, id, alerts: [] });
      if (noun === 'divergences') expect(await text(page.locator('.lead'))).toBe(summary);
      if (summary?.verdict) expect(await text(page.locator('.verdict'))).toContain('did not record what it checked');
    }
    await expectToFit(page, `released-${noun}`);
  }
});
