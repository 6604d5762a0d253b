import { Injectable } from '@nestjs/common';
import { isoTime } from '../background/time.js';
import { Database, type Transaction } from '../database/database.js';
import { badField, notFound } from '../http/problem.js';
import type { Mute } from '../views.js';
import type { DivergencePatch } from './divergence-schemas.js';
import { leadingSighting, stateOf } from './divergence-view.js';
import { covers, describeMute, inForce, isWhole, muteColumns, noteAfter, type Target } from './mutes.js';
import { ChangeRepository, type NewChange } from './store/change.repository.js';
import type { StoredDivergence } from './store/divergence.entity.js';
import { DivergenceRepository } from './store/divergence.repository.js';
import { SightingRepository } from './store/sighting.repository.js';

const MAX_MUTES = 1000;
const SIGHTINGS_SEARCHED_FOR_PART = 100;

function targetOf({ subject, part }: DivergencePatch): Target {
  return { subject: subject ?? null, part: part ?? undefined };
}

function patchedMutes(mutes: Mute[], patch: DivergencePatch): Mute[] {
  const target = targetOf(patch);
  if (patch.state === 'open') return mutes.filter((mute) => !isWhole(mute) && !covers(target, mute));
  const others = mutes.filter((other) => !(covers(other, target) && covers(target, other)));
  if (others.length >= MAX_MUTES) throw badField('subject', `${MAX_MUTES} are muted. Mute the whole divergence.`);
  return [...others, { ...target, until: patch.until ?? null, note: patch.note ?? null }];
}

function changesOf(patch: DivergencePatch, removed: Mute[]): NewChange[] {
  const { state, until, note } = patch;
  if (state === 'muted') {
    const reason = `A request muted ${describeMute(targetOf(patch))}${until ? ` until ${until}` : ''}.`;
    return [{ type: 'muted', reason, note }];
  }
  if (removed.length === 0) return note ? [{ type: 'noted', reason: 'A request left a note.', note }] : [];
  const what = removed.length > 3 ? `${removed.length} subjects or parts` : removed.map(describeMute).join(' and ');
  return [{ type: 'unmuted', reason: `A request unmuted ${what}.`, note }];
}

/** What a `PATCH` does to a divergence, and to those that were once known by its id. */
@Injectable()
export class Muting {
  constructor(
    private readonly database: Database,
    private readonly divergences: DivergenceRepository,
    private readonly sightings: SightingRepository,
    private readonly changes: ChangeRepository,
  ) {}

  async patch(id: string, patch: DivergencePatch): Promise<void> {
    if (patch.until && patch.until <= isoTime()) throw badField('until', 'that time has passed.');
    if (patch.part && patch.state === 'muted') await this.requirePart(id, patch.part);
    await this.database.write(async (transaction) => {
      await this.divergences.lock(transaction);
      // Parts are not shared between ids.
      const laterIds = patch.part ? [] : await this.divergences.laterIds(id, transaction);
      const rows = await this.divergences.among([id, ...laterIds], transaction);
      if (rows.length === 0) throw notFound('divergence', id);
      for (const row of rows) await this.apply(transaction, row, patch);
    });
  }

  private async apply(transaction: Transaction, row: StoredDivergence, patch: DivergencePatch): Promise<void> {
    const earlier = inForce(row.mutes, isoTime());
    const mutes = patchedMutes(earlier, patch);
    await this.divergences.update(transaction, row.id, {
      ...muteColumns(mutes, leadingSighting(row)),
      note: patch.note === undefined ? noteAfter(row.note, row.mutes, mutes) : patch.note,
      // Whoever unmutes it knows about it.
      told: row.told || (patch.state === 'open' && stateOf(row) === 'muted'),
    });
    const removed = earlier.filter((mute) => !mutes.includes(mute));
    for (const change of changesOf(patch, removed)) await this.changes.add(transaction, row.id, change);
    await this.changes.planEnds(transaction, row.id, mutes);
  }

  private async requirePart(id: string, part: string): Promise<void> {
    const [row] = await this.divergences.among([id]);
    if (!row) throw notFound('divergence', id);
    const { items } = await this.sightings.page(id, { limit: SIGHTINGS_SEARCHED_FOR_PART });
    const leadingKeys = leadingSighting(row).parts?.map(({ key }) => key) ?? [];
    const keys = [...new Set([...leadingKeys, ...items.flatMap(({ details }) => details.partKeys)])];
    if (keys.includes(part)) return;
    const known = keys.length > 0 ? `The keys of its parts are ${keys.join(', ')}.` : 'Replay it to learn its parts.';
    throw badField('part', `the divergence has no part ${JSON.stringify(part)}. ${known}`);
  }
}
