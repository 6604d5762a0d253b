import { button, text, texts, useSite } from './browser.js';
import { expectToFit } from './looks.js';

const token = 'a-token-that-only-this-test-knows';
const site = useSite({ env: { RELIST_TOKEN: token } });
const signedIn = { httpCredentials: { username: 'anyone', password: token } };

test.each(['/', '/divergences/abc', '/assets/main.js'])('%s needs the token', async (path) => {
  const response = await fetch(site.server.url + path);
  expect(response.status).toBe(401);
  expect(response.headers.get('www-authenticate')).toContain('Basic');
});

test('a browser whose prompt is cancelled gets a page that says what to do', async () => {
  // A browser with no window cannot cancel a prompt, so it is shown the answer as if there had been none.
  const page = await site.open('/healthz');
  await page.route('**/divergences', async (route) => {
    const response = await route.fetch();
    const { 'www-authenticate': challenge, ...headers } = response.headers();
    expect([response.status(), challenge]).toEqual([401, expect.stringContaining('Basic')]);
    await route.fulfill({ response, headers, status: 200 });
  });
  await page.goto('/divergences');

  expect(await text(page.getByRole('heading'))).toBe('Relist needs its token');
  await expectToFit(page, 'token');
});

test('a browser that gives the token as its password can read and write', async () => {
  const page = await site.open('/', signedIn);
  await button(page, 'Load the example').click();
  expect(await texts(page.locator('.lane-name'))).toContain('Service shop/web');
});

test('pages allow no inline code and no other origin', async () => {
  const policy = (await site.server.get('/replays/new')).headers.get('content-security-policy');
  expect(policy).toContain("default-src 'none'");
  expect(policy).toContain("require-trusted-types-for 'script'");
  expect(policy).not.toMatch(/unsafe|\*|https?:/);
});

test('an unknown asset or API route is a problem, not a page', async () => {
  for (const path of ['/assets/absent.js', '/api/v1/absent']) {
    expect((await site.server.get(path)).body).toMatchObject({ status: 404 });
  }
});

test('a page says when the server does not answer, and recovers', async () => {
  const page = await site.open('/', signedIn);
  await page.getByText('Drop a log here').waitFor();
  await page.context().setOffline(true);
  await page.getByRole('link', { name: 'Schedules' }).click();
  expect(await text(page.getByRole('alert'))).toContain('The server did not answer');
  await page.context().setOffline(false);
  await button(page, 'Try again').click();
  await page.getByText('No schedules yet').waitFor();
});
