import { join } from 'node:path';
import { exampleLog } from '../support/cli.js';
import { finished, useSite } from './browser.js';

const site = useSite();
const pages: Record<string, string> = { missing: '/logs/absent' };

const REPLAYS = [
  ['ingress-late-backend', 'tailscale-ingress@no-backend-watch'],
  ['egress-port-names', 'tailscale-egress@stale-port-names'],
  ['egress-health-port', 'tailscale-egress@health-port-reuse'],
  ['flagger-linkerd', 'flagger-services@linkerd-leak'],
  ['ingress-foreign-class', 'tailscale-ingress@early-return'],
];

beforeAll(async () => {
  const { server } = site;
  let logId = '';
  for (const [log, reconciler] of REPLAYS) {
    logId = await server.upload(exampleLog(`${log}.audit.jsonl`));
    const { id, report } = await finished(server, 'replays', { logId, reconciler });
    pages[log === 'egress-port-names' ? 'log-findings' : 'log'] = `/logs/${logId}`;
    pages.replay = `/replays/${id}`;
    for (const { id: found, kind, cause } of report.divergences) {
      pages[`divergence-${kind === 'missed-reconcile' ? cause : kind}`] = `/divergences/${found}?replayId=${id}`;
    }
  }
  const inconclusive = await finished(server, 'replays', { logId, reconciler: 'flagger-services' });
  const reconcilers = ['no-backend-watch', 'early-return', 'fixed'].map((version) => `tailscale-ingress@${version}`);
  const comparison = await finished(server, 'comparisons', { logId, reconcilers, upgrade: true });
  const replay = { logId, reconciler: 'tailscale-ingress@early-break', trials: 10, whatIf: true };
  const { body: schedule } = await server.post('schedules', { name: 'Nightly', cron: '0 6 * * *', replay });
  const { body: run } = await server.post(`schedules/${schedule.id}/run`);
  await server.get(`replays/${run.id}?wait=100`);

  pages['log-contents'] = `/logs/${logId}?view=contents`;
  pages['log-event'] = `/logs/${logId}?object=Service/shop/web`;
  pages['replay-inconclusive'] = `/replays/${inconclusive.id}`;
  pages.comparison = `/comparisons/${comparison.id}`;
  pages.schedule = `/schedules/${schedule.id}`;
  pages['schedule-edit'] = `/schedules/${schedule.id}/edit`;
  for (const list of ['logs', 'replays', 'divergences', 'comparisons', 'schedules']) pages[list] = `/${list}`;
  for (const list of ['replays', 'comparisons', 'schedules']) pages[`${list}-new`] = `/${list}/new`;
});

test.each([
  { screen: 'wide', width: 1280, colorScheme: 'light' as const },
  { screen: 'narrow', width: 375, colorScheme: 'dark' as const },
])('every page opens from its URL and fits a $screen screen', async ({ screen, width, colorScheme }) => {
  const page = await site.open('/', { viewport: { width, height: 760 }, colorScheme });
  const folder = process.env.RELIST_SCREENSHOTS;
  for (const [name, url] of Object.entries(pages)) {
    await page.goto(url);
    await page.waitForFunction(() => document.querySelector('h1, [role=alert]') && !document.querySelector('.loading'));
    if (folder) await page.screenshot({ path: join(folder, `${screen}-${name}.png`), fullPage: true });
    const alerts = await page.getByRole('alert').count();
    const overflowPx = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect({ name, alerts, overflowPx }).toEqual({ name, alerts: name === 'missing' ? 1 : 0, overflowPx: 0 });
  }
});
