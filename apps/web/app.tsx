import type { ComponentType, VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { ComparisonList } from './comparisons/comparison-list.js';
import { ComparisonPage } from './comparisons/comparison-page.js';
import { NewComparison } from './comparisons/new-comparison.js';
import { useLocation } from './core/router.js';
import { DivergenceList } from './divergences/divergence-list.js';
import { DivergencePage } from './divergences/divergence-page.js';
import { LogList } from './logs/log-list.js';
import { LogPage } from './logs/log-page.js';
import { isUploadPage } from './logs/transfer.js';
import { TransferBanner } from './logs/upload.js';
import { NewReplay } from './replays/new-replay.js';
import { ReplayList } from './replays/replay-list.js';
import { ReplayPage } from './replays/replay-page.js';
import { EditSchedule, NewSchedule } from './schedules/schedule-form.js';
import { ScheduleList } from './schedules/schedule-list.js';
import { SchedulePage } from './schedules/schedule-page.js';
import { PageHeader } from './ui/page.js';
import { Failure } from './ui/states.js';

const SECTIONS = ['Logs', 'Replays', 'Divergences', 'Comparisons', 'Schedules'];

const ROUTES: [RegExp, ComponentType<{ id: string }>][] = [
  [/^(?:\/logs)?$/, LogList],
  [/^\/logs\/([\w-]+)$/, LogPage],
  [/^\/replays$/, ReplayList],
  [/^\/replays\/new$/, NewReplay],
  [/^\/replays\/([\w-]+)$/, ReplayPage],
  [/^\/divergences$/, DivergenceList],
  [/^\/divergences\/([\w-]+)$/, DivergencePage],
  [/^\/comparisons$/, ComparisonList],
  [/^\/comparisons\/new$/, NewComparison],
  [/^\/comparisons\/([\w-]+)$/, ComparisonPage],
  [/^\/schedules$/, ScheduleList],
  [/^\/schedules\/new$/, NewSchedule],
  [/^\/schedules\/([\w-]+)$/, SchedulePage],
  [/^\/schedules\/([\w-]+)\/edit$/, EditSchedule],
];

function Route({ pathname }: { pathname: string }): VNode {
  const [error] = useErrorBoundary();
  if (error) return <Failure message={`This page could not be shown: ${error}`} retry={() => location.reload()} />;
  for (const [pattern, Page] of ROUTES) {
    const match = pattern.exec(pathname.replace(/\/$/, ''));
    if (match) return <Page id={match[1] ?? ''} />;
  }
  return <PageHeader title="There is no such page" parent={{ href: '/', label: 'Logs' }} />;
}

export function App(): VNode {
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(pathname);
  // As after a real navigation, the next Tab starts at the top of the new page.
  useLayoutEffect(() => {
    if (shown.current !== pathname) main.current!.focus({ preventScroll: true });
    shown.current = pathname;
  }, [pathname]);

  const current = pathname.split('/')[1] || 'logs';
  return (
    <>
      <a class="skip button" href="#main">
        Skip to content
      </a>
      <header class="top">
        <div class="top-inner">
          <a class="brand" href="/">
            <img src="/assets/icon.svg" alt="" width={22} height={22} />
            Relist
          </a>
          <nav aria-label="Sections">
            {SECTIONS.map((name) => (
              <a href={`/${name.toLowerCase()}`} aria-current={name.toLowerCase() === current ? 'page' : undefined}>
                {name}
              </a>
            ))}
          </nav>
          <a class="quiet" href="/docs" target="_blank">
            API
          </a>
        </div>
      </header>
      {!isUploadPage(pathname) && <TransferBanner />}
      <main id="main" tabIndex={-1} ref={main}>
        <Route key={pathname} pathname={pathname} />
      </main>
    </>
  );
}
