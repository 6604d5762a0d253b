import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { jest } from '@jest/globals';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { startServer, type ServerOptions, type TestServer } from '../support/server.js';

// One test opens some twenty pages, which on a busy machine takes minutes.
jest.setTimeout(600_000);

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const OFFLINE_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchBrowser(): Promise<Browser> {
  const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.RELIST_CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('Chromium is not on PATH. Install it, or set RELIST_CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: OFFLINE_FLAGS });
}

export interface Site {
  server: TestServer;
  open(path: string, options?: BrowserContextOptions): Promise<Page>;
}

/**
 * A real server and a real browser for one file's tests. A test fails if any of its pages throws, opens an alert,
 * breaks the content security policy or asks another origin for anything.
 */
export function useSite(options: ServerOptions = {}): Site {
  let browser: Browser;
  const faults: string[] = [];
  const site = {
    async open(path, contextOptions) {
      const { url } = site.server;
      const page = await browser.newPage({
        baseURL: url,
        permissions: ['clipboard-read', 'clipboard-write'],
        ...contextOptions,
      });
      page.setDefaultTimeout(60_000);
      page.on('pageerror', (error) => faults.push(String(error)));
      page.on('dialog', (dialog) => void (faults.push(`alert: ${dialog.message()}`), dialog.dismiss()));
      page.on('request', (request) => void (request.url().startsWith(url) || faults.push(`fetched ${request.url()}`)));
      page.on(
        'console',
        (message) => void (/Security Policy|Trusted/.test(message.text()) && faults.push(message.text())),
      );
      await page.goto(path);
      return page;
    },
  } as Site;

  beforeAll(async () => {
    browser = await launchBrowser();
    site.server = await startServer(options);
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), site.server?.stop()]));
  return site;
}

/** The text of each match, on one line, once there is a match. */
export async function texts(locator: Locator): Promise<string[]> {
  await locator.first().waitFor();
  return (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
}

export const text = async (locator: Locator) => (await texts(locator)).join(' ');

export const button = (page: Page | Locator, name: string) => page.getByRole('button', { name, exact: true });
export const link = (page: Page | Locator, name: string | RegExp) => page.getByRole('link', { name, exact: true });

/** Runs a replay or a comparison to its end over REST. */
export async function finished(server: TestServer, route: 'replays' | 'comparisons', body: object) {
  const started = await server.post(route, { trials: 10, seed: 1, ...body });
  expect(started.body).toMatchObject({ id: expect.any(String) });
  const { body: run } = await server.get(`${route}/${started.body.id}?wait=100`);
  expect(run).toMatchObject({ status: 'succeeded', error: null });
  return run;
}
