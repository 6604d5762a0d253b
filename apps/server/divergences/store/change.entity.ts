import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { RunType } from '../../runs/run.entity.js';
import type { ChangeType, ResolvedDivergence } from '../../views.js';

export interface ChangeDetails {
  reason: string;
  note?: string | null;
  /** What the run's page says that it resolved. */
  resolved?: ResolvedDivergence;
}

/** A step in a divergence's life. The end of a mute is stored ahead, and shows once its time has come. */
@Entity('divergence_changes')
export class Change {
  @PrimaryColumn('text') id!: string;
  @Column('text') divergenceId!: string;
  @Column('text') at!: string;
  @Column('text') type!: ChangeType;
  @Column('text', { nullable: true }) runId!: string | null;
  @Column('text', { nullable: true }) runType!: RunType | null;
  @Column('simple-json') details!: ChangeDetails;
}
