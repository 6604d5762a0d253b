import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { SightingView } from '../../views.js';

type Shown = 'logName' | 'options' | 'severity' | 'summary' | 'needs' | 'subjects' | 'subjectCount';

export interface SightingDetails extends Pick<SightingView, Shown> {
  partKeys: string[];
}

/** That one version showed a divergence in one run. The whole of what it saw is in that run's report. */
@Entity('sightings')
export class StoredSighting {
  @PrimaryColumn('text') id!: string;
  @Column('text') divergenceId!: string;
  @Column('text') runId!: string;
  @Column('text') seenBy!: SightingView['seenBy'];
  @Column('text', { nullable: true }) scheduleId!: string | null;
  @Column('text', { nullable: true }) logId!: string | null;
  @Column('bigint', { nullable: true }) logRevision!: number | null;
  @Column('text') reconciler!: string;
  @Column('text') version!: string;
  @Column('text') digest!: string;
  @Column('boolean') whatIf!: boolean;
  @Column('text') seenAt!: string;
  /** The subjects' namespaces, as `namespaceTag` writes them. */
  @Column('text') namespaces!: string;
  @Column('simple-json') details!: SightingDetails;
}

/** Holds no wildcard of LIKE, and no part of another tag. */
export function namespaceTag(namespace: string): string {
  return `[${Buffer.from(namespace).toString('hex')}]`;
}
