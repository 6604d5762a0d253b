import { Injectable } from '@nestjs/common';
import type { Comparison, Report } from '#replay';
import { isoTime } from '../background/time.js';
import type { Transaction } from '../database/database.js';
import type { Run } from '../runs/run.entity.js';
import { WebhooksService } from '../webhooks/webhooks.service.js';
import { divergenceView, leadingSighting, sightingOf, stateOf } from './divergence-view.js';
import { inForce, muteColumns } from './mutes.js';
import type { Passed } from './resolution.js';
import { ChangeRepository } from './store/change.repository.js';
import type { StoredDivergence } from './store/divergence.entity.js';
import { DivergenceRepository } from './store/divergence.repository.js';
import { type Seen, SightingRepository } from './store/sighting.repository.js';

type Leading = Pick<StoredDivergence, 'reconciler' | 'kind' | 'cause' | 'severity' | 'sighting' | 'reproduction'>;

function leadingColumns({ run, report, found }: Seen): Leading {
  const { reproduction, ...sighting } = sightingOf(run, report, found);
  return {
    reconciler: report.reconciler.name,
    kind: found.kind,
    cause: found.cause.replaceAll('\0', ''),
    severity: found.severity,
    sighting: JSON.stringify(sighting),
    reproduction: JSON.stringify(reproduction),
  };
}

/** Before its first sighting is counted. It goes on where its former ids left off. */
function newRow(seen: Seen, formers: StoredDivergence[]): StoredDivergence {
  const mutes = formers.flatMap((former) => inForce(former.mutes, seen.at)).filter(({ part }) => part === undefined);
  const resolved = formers.every(({ state }) => state === 'resolved') ? formers[0] : undefined;
  return {
    id: seen.found.id,
    ...leadingColumns(seen),
    ...muteColumns(mutes, seen.found),
    state: resolved ? 'resolved' : formers.some(({ state }) => state === 'regressed') ? 'regressed' : 'open',
    note: formers.find(({ note }) => note !== null)?.note ?? null,
    told: formers.some(({ told }) => told),
    scheduleId: null,
    timesSeen: 0,
    firstSeenAt: [seen.at, ...formers.map(({ firstSeenAt }) => firstSeenAt)].sort()[0] ?? seen.at,
    lastSeenAt: seen.at,
    resolvedAt: resolved?.resolvedAt ?? null,
    resolvedBy: resolved?.resolvedBy ?? null,
    clearedThrough: null,
  };
}

/** The row after a replay has seen it. */
function sighted(earlier: StoredDivergence, seen: Seen): StoredDivergence {
  const isBack = earlier.state === 'resolved';
  const isOutranked = seen.found.whatIf && !isBack && !leadingSighting(earlier).whatIf;
  return {
    ...earlier,
    ...(!isOutranked && { ...leadingColumns(seen), ...muteColumns(earlier.mutes, seen.found) }),
    state: isBack ? 'regressed' : earlier.state,
    // So it is news again when the mute ends, or when it spreads to what is not muted.
    told: earlier.told && !isBack && stateOf(earlier) !== 'muted',
    scheduleId: seen.run.scheduleId ?? earlier.scheduleId,
    timesSeen: earlier.timesSeen + 1,
    lastSeenAt: seen.at,
    resolvedAt: null,
    resolvedBy: null,
    clearedThrough: null,
  };
}

/** Whether all that a check saw lies before a time in the log. */
function isAllBefore({ report, found }: Seen, time: string): boolean {
  const isCheckBefore = Date.parse(report.coverage?.log?.to ?? '') < Date.parse(time);
  return found.occurrences.every(({ staleUntil }) =>
    staleUntil === null ? isCheckBefore : Date.parse(staleUntil) <= Date.parse(time),
  );
}

function describe({ run, report: { reconciler }, found }: Seen): string {
  const log = JSON.stringify(run.logName);
  if (found.inLog) return `A check of ${log}`;
  return `A ${run.type} of ${log} through ${reconciler.name}@${reconciler.version}${found.whatIf ? ', with what-if,' : ''}`;
}

/** What runs do to divergences. Each method is a part of the transaction that stores the run's result. */
@Injectable()
export class Life {
  constructor(
    private readonly divergences: DivergenceRepository,
    private readonly sightings: SightingRepository,
    private readonly changes: ChangeRepository,
    private readonly webhooks: WebhooksService,
  ) {}

  async recordReplay(transaction: Transaction, run: Run, report: Report, at: string): Promise<void> {
    await this.divergences.lock(transaction);
    const formers = await this.formersOf(transaction, report);
    for (const found of report.divergences) {
      const seen = { run, report, found, at };
      const earlier = await this.findOrOpen(transaction, seen, formers);
      if (await this.isOldNews(transaction, earlier, seen))
        await this.divergences.update(transaction, found.id, { timesSeen: earlier.timesSeen + 1, lastSeenAt: at });
      else await this.moveOn(transaction, earlier, seen);
      await this.sightings.add(transaction, seen);
    }
  }

  /** A comparison runs old versions on purpose, so it changes nothing about the divergences that are known. */
  async recordComparison(transaction: Transaction, run: Run, { versions }: Comparison, at: string): Promise<void> {
    await this.divergences.lock(transaction);
    // The last version that shows one gives its leading sighting.
    for (const report of versions.toReversed()) {
      const formers = await this.formersOf(transaction, report);
      for (const found of report.divergences) await this.findOrOpen(transaction, { run, report, found, at }, formers);
    }
    for (const report of versions)
      for (const found of report.divergences) await this.sightings.add(transaction, { run, report, found, at });
  }

  /** False if it stays as it is, because another run has seen or resolved it since it was judged. */
  async resolve(transaction: Transaction, run: Run, passed: Passed): Promise<boolean> {
    const { id, timesSeen, version, reason, clearedThrough = null } = passed;
    await this.divergences.lock(transaction);
    const [row] = await this.divergences.among([id], transaction);
    if (row?.timesSeen !== timesSeen || row.state === 'resolved') return false;
    const resolution = { resolvedAt: isoTime(), resolvedBy: version, clearedThrough };
    await this.divergences.update(transaction, id, { state: 'resolved', ...resolution });
    const { kind, cause, summary } = leadingSighting(row);
    await this.changes.add(transaction, id, { type: 'resolved', run, reason, resolved: { id, kind, cause, summary } });
    return true;
  }

  private formersOf(transaction: Transaction, { divergences }: Report): Promise<StoredDivergence[]> {
    const ids = divergences.flatMap(({ formerIds }) => formerIds ?? []);
    return this.divergences.among(ids, transaction);
  }

  private async findOrOpen(
    transaction: Transaction,
    seen: Seen,
    stored: StoredDivergence[],
  ): Promise<StoredDivergence> {
    const { id, formerIds = [] } = seen.found;
    const [known] = await this.divergences.among([id], transaction);
    const formers = stored.filter((former) => formerIds.includes(former.id));
    const row = known ?? (await this.open(transaction, seen, formers));
    await this.divergences.addFormerIds(transaction, id, formerIds);
    return row;
  }

  private async open(transaction: Transaction, seen: Seen, formers: StoredDivergence[]): Promise<StoredDivergence> {
    const { run, at } = seen;
    const row = newRow(seen, formers);
    await this.divergences.insert(transaction, row);
    if (formers.length === 0)
      await this.changes.add(transaction, row.id, {
        type: 'opened',
        run,
        at,
        reason: `${describe(seen)} saw it first.`,
      });
    for (const former of formers) {
      const took = `${describe(seen)} saw it. It was known as ${former.id}, whose state, mutes and note it keeps.`;
      await this.changes.add(transaction, row.id, { type: 'renamed', run, at, reason: took });
      const gave = `${describe(seen)} saw it as ${row.id}, which is a ${row.kind}.`;
      await this.changes.add(transaction, former.id, { type: 'renamed', run, at, reason: gave });
    }
    await this.changes.planEnds(transaction, row.id, row.mutes);
    return row;
  }

  /** Trouble stays in a log after it has stopped, and another look at that stretch does not bring it back. */
  private async isOldNews(transaction: Transaction, row: StoredDivergence, seen: Seen): Promise<boolean> {
    if (row.clearedThrough === null || !isAllBefore(seen, row.clearedThrough)) return false;
    return this.sightings.wasSeenIn(transaction, row.id, seen.run.logId ?? '');
  }

  private async moveOn(transaction: Transaction, earlier: StoredDivergence, seen: Seen): Promise<void> {
    const { run, report, found, at } = seen;
    const row = sighted(earlier, seen);
    const isMuted = stateOf(row) === 'muted';
    if (isMuted) row.told = false;
    else if (!row.told && this.webhooks.isWorthTelling(found)) {
      row.told = true;
      await this.webhooks.tellDivergence(transaction, run, divergenceView(row, sightingOf(run, report, found)));
    }
    await this.divergences.update(transaction, row.id, row);
    if (earlier.state === 'resolved') {
      const reason = `${describe(seen)} saw it again.`;
      await this.changes.add(transaction, row.id, { type: 'regressed', run, at, reason });
    } else if (stateOf(earlier) === 'muted' && !isMuted) {
      const reason = `${describe(seen)} saw it in a subject or a part that is not muted.`;
      await this.changes.add(transaction, row.id, { type: 'spread', run, at, reason });
    } else if (stateOf(earlier) !== 'muted' && isMuted) {
      const reason = `${describe(seen)} saw it only in what is muted.`;
      await this.changes.add(transaction, row.id, { type: 'muted', run, at, reason });
    }
  }
}
