// What every page owes every reader: it fits the screen, and the keyboard reaches all of it.
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';

export const SCREENS = [
  { width: 1280, colorScheme: 'light' },
  { width: 360, colorScheme: 'dark' },
] as const;

export async function loaded(page: Page) {
  await page.waitForFunction(() => document.querySelector('h1, [role=alert]') && !document.querySelector('.loading'));
}

/** Goes to another page as a link would, which spares loading the pages again. */
export async function follow(page: Page, url: string) {
  await loaded(page);
  await page.evaluate(async (url) => {
    history.pushState(null, '', url);
    dispatchEvent(new PopStateEvent('popstate'));
    // By the next frame, the page before has gone.
    await new Promise(requestAnimationFrame);
  }, url);
}

/** What sticks out of the screen, or is cut off by the box that it is in. */
function misfits(page: Page) {
  return page.evaluate(() => {
    const boxes = [document.documentElement, ...document.querySelectorAll('nav, .card, .act, .step, li, dialog')];
    const cut = boxes.filter((box) => box.clientWidth > 0 && box.scrollWidth > box.clientWidth + 1);
    // An arrow to the next step stands outside its own.
    return cut.filter((box) => !box.matches('.step')).map((box) => `${box.tagName}.${box.className}`);
  });
}

/** On each screen. With `RELIST_SCREENSHOTS`, a picture of `part` or of the whole page is saved too. */
export async function expectToFit(page: Page, name: string, part?: Locator) {
  const folder = process.env.RELIST_SCREENSHOTS;
  for (const { width, colorScheme } of SCREENS) {
    await page.setViewportSize({ width, height: 760 });
    if (folder) {
      await page.emulateMedia({ colorScheme });
      const path = join(folder, `${width}-${name}.png`);
      await (part
        ? part.screenshot({ path })
        : page.screenshot({ path, fullPage: !(await page.getByRole('dialog').count()) }));
    }
    expect({ name, width, misfits: await misfits(page) }).toEqual({ name, width, misfits: [] });
  }
  await page.setViewportSize({ width: 1280, height: 760 });
}

/** Presses Tab through the whole page, and names each control that it passed over or that showed no focus. */
export async function missedByTab(page: Page): Promise<string[]> {
  const controls = await page.evaluateHandle(() => {
    const all = document.querySelectorAll<HTMLElement>('a, button, input, select, textarea, summary');
    // Arrow keys move along a lane and among radio buttons, and From and To do what the bars do.
    const skipped = '.track a, .bars a, [type=radio]:not(:checked)';
    const left = new Set([...all].filter((control) => control.checkVisibility() && !control.matches(skipped)));
    const reach = ({ target }: Event) =>
      getComputedStyle(target as Element).outlineStyle !== 'none' && left.delete(target as HTMLElement);
    addEventListener('focusin', reach);
    return left;
  });
  const presses = await controls.evaluate((left) => left.size + document.querySelectorAll('pre').length + 1);
  for (let press = 0; press < presses; press++) await page.keyboard.press('Tab');
  return controls.evaluate((left) => [...left].map((control) => control.outerHTML));
}

export const hasFocus = (target: Locator) => target.evaluate((element) => element === document.activeElement);

/** Reaches a control with Tab alone, and presses a key on it. */
export async function press(target: Locator, key = 'Enter') {
  const { keyboard } = target.page();
  for (let tabs = 0; tabs < 80 && !(await hasFocus(target)); tabs++) await keyboard.press('Tab');
  expect(await hasFocus(target)).toBe(true);
  await keyboard.press(key);
}
