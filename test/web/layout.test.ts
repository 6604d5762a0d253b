import { audit, jsonLines, kubernetesEvent, stored } from '../events/builders.js';
import { exampleLog } from '../support/cli.js';
import { finished, useSite } from './browser.js';
import { expectToFit, loaded, missedByTab } from './looks.js';

const site = useSite();
const pages: Record<string, string> = { missing: '/logs/absent' };

const REPLAYS = [
  ['egress-port-names', 'tailscale-egress@stale-port-names'],
  ['ingress-foreign-class', 'tailscale-ingress@early-return'],
];

beforeAll(async () => {
  const { server } = site;
  const map = stored('web', 1);
  const { body: reported } = await server.post(
    'logs?name=reported',
    jsonLines([audit(1, 'create', map), audit(2, 'create', kubernetesEvent(map, 2))]),
  );
  let logId = '';
  for (const [log, reconciler] of REPLAYS) {
    logId = await server.upload(exampleLog(`${log}.audit.jsonl`));
    const { id, report } = await finished(server, 'replays', { logId, reconciler });
    pages[log === 'egress-port-names' ? 'log-findings' : 'log'] = `/logs/${logId}`;
    pages.replay = `/replays/${id}`;
    pages.divergence = `/divergences/${report.divergences[0].id}`;
  }
  const inconclusive = await finished(server, 'replays', { logId, reconciler: 'flagger-services' });
  const reconcilers = ['no-backend-watch', 'early-return', 'fixed'].map((version) => `tailscale-ingress@${version}`);
  const comparison = await finished(server, 'comparisons', { logId, reconcilers, upgrade: true });
  const replay = { logId, reconciler: 'tailscale-ingress@early-break', trials: 10, whatIf: true };
  const { body: schedule } = await server.post('schedules', {
    name: 'Nightly',
    cron: '0 6 * * *',
    timezone: 'Europe/Berlin',
    replay,
  });
  const { body: run } = await server.post(`schedules/${schedule.id}/run`);
  await server.get(`replays/${run.id}?wait=100`);

  pages['log-contents'] = `/logs/${logId}?view=contents`;
  pages['log-diff'] = `/logs/${logId}?view=diff&from=%2340&namespace=shop`;
  pages['log-kubernetes-events'] = `/logs/${reported.id}?view=kubernetes-events`;
  pages['log-replays'] = `/logs/${logId}?view=replays`;
  pages['log-event'] = `/logs/${logId}?object=Service/shop/web`;
  pages['replay-inconclusive'] = `/replays/${inconclusive.id}`;
  pages.comparison = `/comparisons/${comparison.id}`;
  pages.schedule = `/schedules/${schedule.id}`;
  pages['schedule-edit'] = `/schedules/${schedule.id}/edit`;
  for (const list of ['logs', 'replays', 'divergences', 'comparisons', 'schedules']) pages[list] = `/${list}`;
  for (const list of ['replays', 'comparisons', 'schedules']) pages[`${list}-new`] = `/${list}/new`;
});

test('every page opens from its URL, fits a wide and a narrow screen, and is reached by keyboard', async () => {
  const page = await site.open('/');
  for (const [name, url] of Object.entries(pages)) {
    await page.goto(url);
    await loaded(page);
    const alerts = await page.getByRole('alert').count();
    expect({ name, alerts }).toEqual({ name, alerts: name === 'missing' ? 1 : 0 });
    await expectToFit(page, name);
    expect({ name, missed: await missedByTab(page) }).toEqual({ name, missed: [] });
  }
});

test('the tabs fit in one row at 360 px', async () => {
  const page = await site.open('/', { viewport: { width: 360, height: 640 } });
  const tabs = page.getByRole('navigation', { name: 'Sections' }).getByRole('link');
  await tabs.first().waitFor();
  const boxes = await tabs.evaluateAll((all) => all.map((tab) => tab.getBoundingClientRect().toJSON()));

  expect(boxes.map(({ top, right }) => [top, right <= 360])).toEqual(Array(5).fill([boxes[0].top, true]));
});
