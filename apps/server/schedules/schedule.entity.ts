import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { ScheduledReplay } from '../views.js';
import type { Checked } from './new-records.js';

@Entity('schedules')
export class Schedule {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  @Column('text') cron!: string;
  @Column('text') timezone!: string;
  @Column('boolean') paused!: boolean;
  @Column('text', { nullable: true }) window!: string | null;
  @Column('text', { nullable: true }) maxSilence!: string | null;
  @Column('simple-json') replay!: ScheduledReplay;
  /** Its last run failed or was inconclusive, and webhooks have been told. */
  @Column('boolean') failing!: boolean;
  /** Null while paused. The server that moves it on is the one that fires. */
  @Column('text', { nullable: true }) nextRunAt!: string | null;
  @Column('text', { nullable: true }) lastRunAt!: string | null;
  @Column('text', { nullable: true }) lastSuccessAt!: string | null;
  @Column('simple-json', { nullable: true }) checked!: Checked | null;
  @Column('text') createdAt!: string;
}
