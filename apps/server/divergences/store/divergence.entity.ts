import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Mute } from '../../views.js';

/** A divergence's life across runs, with its leading sighting. It outlives the runs and logs that showed it. */
@Entity('divergences')
export class StoredDivergence {
  @PrimaryColumn('text') id!: string;
  @Column('text') reconciler!: string;
  @Column('text') kind!: string;
  @Column('text') cause!: string;
  @Column('text') severity!: string;
  /** A `Sighting` without its reproduction, as JSON. */
  @Column('text') sighting!: string;
  @Column('text', { select: false }) reproduction?: string;
  /** Muting lies over this, so that the state comes back when a mute ends. */
  @Column('text') state!: 'open' | 'resolved' | 'regressed';
  @Column('simple-json') mutes!: Mute[];
  /** Until when the mutes cover every subject of every part. */
  @Column('text', { nullable: true }) mutedUntil!: string | null;
  /** Until when any mute is in force. */
  @Column('text', { nullable: true }) lastMuteEnd!: string | null;
  @Column('text', { nullable: true }) note!: string | null;
  /** Webhooks have been told, since it was last resolved or muted. */
  @Column('boolean') told!: boolean;
  /** The last schedule that saw it. */
  @Column('text', { nullable: true }) scheduleId!: string | null;
  @Column('integer') timesSeen!: number;
  @Column('text') firstSeenAt!: string;
  @Column('text') lastSeenAt!: string;
  @Column('text', { nullable: true }) resolvedAt!: string | null;
  @Column('text', { nullable: true }) resolvedBy!: string | null;
  /** If a check resolved it: the time, in the log, by which it had stopped. */
  @Column('text', { nullable: true }) clearedThrough!: string | null;
}

/** One of a divergence's `formerIds`, which need not be stored as a divergence itself. */
@Entity('former_ids')
export class FormerId {
  @PrimaryColumn('text') formerId!: string;
  @PrimaryColumn('text') divergenceId!: string;
}
