import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Mute } from '../views.js';

/** A divergence's life across runs, with its latest sighting. It outlives the runs and logs that showed it. */
@Entity('divergences')
export class StoredDivergence {
  @PrimaryColumn('text') id!: string;
  @Column('text') reconciler!: string;
  @Column('text') version!: string;
  @Column('text') digest!: string;
  @Column('text') kind!: string;
  @Column('text') cause!: string;
  @Column('text') severity!: string;
  /** The subjects' namespaces, as `namespaceTag` writes them. */
  @Column('text') namespaces!: string;
  /** A `Sighting` without its reproduction, as JSON. */
  @Column('text') sighting!: string;
  @Column('text', { select: false }) reproduction?: string;
  /** Muting lies over this, so that the state comes back when a mute ends. */
  @Column('text') state!: 'open' | 'resolved' | 'regressed';
  @Column('simple-json') mutes!: Mute[];
  /** Until when the mutes cover every subject. */
  @Column('text', { nullable: true }) mutedUntil!: string | null;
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
}

/** Holds no wildcard of LIKE, and no part of another tag. */
export function namespaceTag(namespace: string): string {
  return `[${Buffer.from(namespace).toString('hex')}]`;
}
