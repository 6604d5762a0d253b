import { Injectable } from '@nestjs/common';
import { In, Like } from 'typeorm';
import { InputError } from '#limits';
import type { Comparison, Report } from '#replay';
import { isoTime } from '../background/time.js';
import { Database } from '../database/database.js';
import { pageOfArray } from '../http/array-page.js';
import { type Page, pageOf } from '../http/paging.js';
import { notFound, Problem } from '../http/problem.js';
import { ReconcilersService, splitReference } from '../reconcilers/reconcilers.service.js';
import { reportOf, Run } from '../runs/run.entity.js';
import type { DivergenceDetail, DivergenceView, Mute, Sighting } from '../views.js';
import type { DivergenceFilter, DivergencePatch } from './divergence-schemas.js';
import { divergenceView, latestSighting, sightingOf, STATE_SQL, stateOf } from './divergence-view.js';
import { namespaceTag, StoredDivergence } from './divergence.entity.js';
import { lockDivergences } from './life.js';
import { covers, inForce, mutedUntil } from './mutes.js';

const MAX_MUTES = 1000;

const shellWord = (text: string): string => (/^[\w@./+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

function matches(
  view: DivergenceView,
  { kind, cause, severity, state, namespace, reconciler }: DivergenceFilter,
): boolean {
  const { name, version } = reconciler ? splitReference(reconciler) : { name: undefined, version: undefined };
  const wanted = [
    [kind, view.kind],
    [cause, view.cause],
    [severity, view.severity],
    [state, view.state],
    [name, view.reconciler.name],
    [version, view.reconciler.version],
  ];
  if (wanted.some(([asked, actual]) => asked && asked !== actual)) return false;
  return !namespace || view.subjects.some((subject) => subject.namespace === namespace);
}

function patchedMutes(earlier: Mute[], { state, note, subject, until }: DivergencePatch): Mute[] {
  const mutes = inForce(earlier, isoTime());
  if (state === 'open') return mutes.filter((mute) => mute.subject !== null && !covers(subject ?? null, mute.subject));
  if (until && until <= isoTime()) throw new InputError('until: that time has passed.');
  const mute = { subject: subject ?? null, until: until ?? null, note: note ?? null };
  const others = mutes.filter((other) => !(covers(other.subject, mute.subject) && covers(mute.subject, other.subject)));
  if (others.length >= MAX_MUTES) throw new InputError(`subject: ${MAX_MUTES} are muted. Mute the whole divergence.`);
  return [...others, mute];
}

@Injectable()
export class DivergencesService {
  constructor(
    private readonly database: Database,
    private readonly reconcilers: ReconcilersService,
  ) {}

  async list(filter: DivergenceFilter): Promise<Page<DivergenceView>> {
    const { kind, cause, severity, state, namespace, reconciler } = filter;
    const { name, version } = splitReference(reconciler ?? '');
    const namespaces = namespace && Like(`%${namespaceTag(namespace)}%`);
    const conditions = Object.entries({ kind, cause, severity, reconciler: name, version, namespaces });
    const rows = this.database.read.createQueryBuilder(StoredDivergence, 'divergence');
    for (const [column, value] of conditions) if (value) rows.andWhere({ [column]: value });
    if (state) rows.andWhere(`${STATE_SQL} = :wantedState`, { wantedState: state, now: isoTime() });
    const { items, next } = await pageOf(rows, filter, 'firstSeenAt');
    return { items: items.map((row) => divergenceView(row)), next };
  }

  /** As that replay saw them, in the report's order, each with its life as it is today. */
  async listOfRun(runId: string, filter: DivergenceFilter): Promise<Page<DivergenceView>> {
    const sightings = await this.sightingsOf(runId);
    const rows = await this.database.read.findBy(StoredDivergence, { id: In(sightings.map(({ id }) => id)) });
    const views = sightings.flatMap((sighting) =>
      rows.filter(({ id }) => id === sighting.id).map((row) => divergenceView(row, sighting)),
    );
    return pageOfArray(
      views.filter((view) => matches(view, filter)),
      filter,
    );
  }

  async get(id: string, runId?: string): Promise<DivergenceView> {
    const rows = this.database.read.createQueryBuilder(StoredDivergence, 'divergence');
    const row = await rows.addSelect('divergence.reproduction').where({ id }).getOne();
    if (!row) throw notFound('divergence', id);
    if (!runId) return divergenceView(row);
    const sighting = (await this.sightingsOf(runId)).findLast((each) => each.id === id);
    if (!sighting) throw new Problem(404, `The replay ${runId} did not see the divergence ${id}.`);
    return divergenceView(row, sighting);
  }

  async detail(id: string, runId?: string): Promise<DivergenceDetail> {
    const view = await this.get(id, runId);
    const { name, version } = view.reconciler;
    const module = (await this.reconcilers.commandLineName(name)) ?? 'PATH';
    const option = module === name ? '' : ` --reconciler ${shellWord(`${module}@${version}`)}`;
    return { ...view, command: `relist reproduce ${id}.json${option}` };
  }

  async patch(id: string, patch: DivergencePatch): Promise<DivergenceView> {
    await this.database.write(async (manager) => {
      await lockDivergences(manager);
      const row = await manager.findOneBy(StoredDivergence, { id });
      if (!row) throw notFound('divergence', id);
      const mutes = patchedMutes(row.mutes, patch);
      const changed = {
        mutes,
        mutedUntil: mutedUntil(mutes, latestSighting(row).subjects),
        note: patch.note === undefined ? row.note : patch.note,
        // Whoever unmutes it knows about it.
        told: row.told || (patch.state === 'open' && stateOf(row) === 'muted'),
      };
      await manager.update(StoredDivergence, { id }, changed);
    });
    return this.get(id);
  }

  private async sightingsOf(runId: string): Promise<Sighting[]> {
    const rows = this.database.read.createQueryBuilder(Run, 'run').addSelect('run.report');
    const run = await rows.where({ id: runId }).getOne();
    if (!run) throw notFound('replay', runId);
    const result = reportOf<Report | Comparison>(run);
    const reports = result === null ? [] : 'versions' in result ? result.versions : [result];
    return reports.flatMap((report) => report.divergences.map((found) => sightingOf(run, report, found)));
  }
}
