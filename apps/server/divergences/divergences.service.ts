import { Injectable } from '@nestjs/common';
import type { Comparison, Report } from '#replay';
import { pageOfArray } from '../http/array-page.js';
import type { Page, PageQuery } from '../http/paging.js';
import { notFound, Problem } from '../http/problem.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService, splitReference } from '../reconcilers/reconcilers.service.js';
import { reportOf, type Run } from '../runs/run.entity.js';
import { RunRepository } from '../runs/run.repository.js';
import type { ChangeView, DivergenceDetail, DivergenceView, Sighting, SightingView } from '../views.js';
import type { DivergenceFilter } from './divergence-schemas.js';
import { divergenceView, leadingSighting, sightingOf } from './divergence-view.js';
import { ChangeRepository } from './store/change.repository.js';
import type { StoredDivergence } from './store/divergence.entity.js';
import { DivergenceRepository } from './store/divergence.repository.js';
import { SightingRepository } from './store/sighting.repository.js';

const shellWord = (text: string): string => (/^[\w@./+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

function matches(view: DivergenceView, filter: DivergenceFilter): boolean {
  const { kind, cause, severity, state, namespace, logId, whatIf } = filter;
  const { name, version } = splitReference(filter.reconciler ?? '');
  const wanted = [
    [kind, view.kind],
    [cause, view.cause],
    [severity, view.severity],
    [state, view.state],
    [name, view.reconciler.name],
    [version, view.reconciler.version],
    [logId, view.logId],
  ];
  if (wanted.some(([asked, actual]) => asked && asked !== actual)) return false;
  if (whatIf !== undefined && whatIf !== view.whatIf) return false;
  return !namespace || view.subjects.some((subject) => subject.namespace === namespace);
}

function sightingsIn(run: Run): Sighting[] {
  const result = reportOf<Report | Comparison>(run);
  const reports = result === null ? [] : 'versions' in result ? result.versions : [result];
  return reports.flatMap((report) => report.divergences.map((found) => sightingOf(run, report, found)));
}

/** Divergences as the API shows them. `Life` and `Muting` change them. */
@Injectable()
export class DivergencesService {
  constructor(
    private readonly divergences: DivergenceRepository,
    private readonly sightings: SightingRepository,
    private readonly changes: ChangeRepository,
    private readonly runs: RunRepository,
    private readonly logs: LogRepository,
    private readonly reconcilers: ReconcilersService,
  ) {}

  async list(filter: DivergenceFilter): Promise<Page<DivergenceView>> {
    const logId = filter.logId && (await this.logs.idOf(filter.logId));
    const { items, next } = await this.divergences.page({ ...filter, logId });
    return { items: items.map((row) => divergenceView(row)), next };
  }

  /** As that replay saw them, in the report's order, each with its life as it is today. */
  async listOfRun(runId: string, filter: DivergenceFilter): Promise<Page<DivergenceView>> {
    const run = await this.runs.whole(runId);
    if (!run) throw notFound('replay', runId);
    const logId = filter.logId && (await this.logs.idOf(filter.logId));
    const sightings = sightingsIn(run);
    const rows = await this.divergences.among(sightings.map(({ id }) => id));
    const views = sightings.flatMap((sighting) =>
      rows.filter(({ id }) => id === sighting.id).map((row) => divergenceView(row, sighting)),
    );
    const kept = views.filter((view) => matches(view, { ...filter, logId }));
    return pageOfArray(kept, filter);
  }

  /** With its reproduction. */
  async get(id: string, runId?: string): Promise<DivergenceView> {
    const row = await this.row(id);
    const leading = leadingSighting(row);
    if (!runId || runId === leading.replayId) return divergenceView(row, leading);
    const run = await this.runs.whole(runId);
    if (!run && (await this.sightings.ofRun(row.id, runId)))
      throw new Problem(404, `The replay ${runId} has been deleted. Leave out replayId for the leading sighting.`);
    if (!run) throw notFound('replay', runId);
    const sighting = sightingsIn(run).findLast((each) => each.id === row.id);
    if (!sighting) throw new Problem(404, `The replay ${runId} did not see the divergence ${id}.`);
    return divergenceView(row, sighting);
  }

  async detail(id: string, runId?: string): Promise<DivergenceDetail> {
    const view = await this.get(id, runId);
    const { name, version } = view.reconciler;
    const listed = view.inLog ? undefined : await this.reconcilers.named(name);
    const module = listed?.commandLineName ?? 'PATH';
    const option = view.inLog || module === name ? '' : ` --reconciler ${shellWord(`${module}@${version}`)}`;
    const seen = await this.sightings.ofRun(view.id, view.replayId);
    return {
      ...view,
      command: `relist reproduce ${view.id}.json${option}`,
      logName: seen?.details.logName ?? null,
      logDeleted: (await this.logs.missing([view.logId])).size > 0,
      replayDeleted: (await this.runs.missing([view.replayId])).size > 0,
      options: seen?.details.options ?? null,
      versions: listed?.versions ?? [],
      laterIds: await this.divergences.laterIds(view.id),
    };
  }

  async listSightings(id: string, query: PageQuery): Promise<Page<SightingView>> {
    const { items, next } = await this.sightings.page((await this.row(id)).id, query);
    const deletedLogs = await this.logs.missing(items.map(({ logId }) => logId));
    const deletedRuns = await this.runs.missing(items.map(({ runId }) => runId));
    const views = items.map((sighting): SightingView => {
      const { seenAt, runId, seenBy, scheduleId, logId, reconciler: name, version, whatIf } = sighting;
      const { logName, options, severity, summary, needs, subjects, subjectCount } = sighting.details;
      const run = { replayId: runId, seenBy, scheduleId, replayDeleted: deletedRuns.has(runId) };
      const log = { logId, logName, logDeleted: deletedLogs.has(logId) };
      const found = { severity, summary, needs, whatIf, subjects, subjectCount };
      return { id: sighting.id, seenAt, ...run, ...log, reconciler: { name, version }, options, ...found };
    });
    return { items: views, next };
  }

  async listChanges(id: string, query: PageQuery): Promise<Page<ChangeView>> {
    const { items, next } = await this.changes.page((await this.row(id)).id, query);
    const deletedRuns = await this.runs.missing(items.flatMap(({ runId }) => runId ?? []));
    const views = items.map(({ id: changeId, at, type, runId, runType, details }): ChangeView => {
      const run = runId && runType ? { id: runId, type: runType, deleted: deletedRuns.has(runId) } : null;
      return { id: changeId, at, type, reason: details.reason, run, note: details.note ?? null };
    });
    return { items: views, next };
  }

  /** A former id that this server never stored stands for the divergence that has it. */
  private async row(id: string): Promise<StoredDivergence> {
    const own = await this.divergences.whole(id);
    if (own) return own;
    const [laterId] = await this.divergences.laterIds(id);
    const later = laterId === undefined ? null : await this.divergences.whole(laterId);
    if (!later) throw notFound('divergence', id);
    return later;
  }
}
