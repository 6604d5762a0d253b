import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { KubernetesEvent } from '#events';

/** The last state of one Kubernetes Event. It is no record, so it moves no count and no revision of its log. */
@Entity('kubernetes_events')
export class StoredKubernetesEvent {
  @PrimaryColumn('text') logId!: string;
  @PrimaryColumn('text') id!: string;
  /** The `groupKind` of the object that it is about. This and the next four are empty where the Event has none. */
  @Column('text') kind!: string;
  @Column('text') namespace!: string;
  @Column('text') name!: string;
  @Column('text') firstTime!: string;
  @Column('text') time!: string;
  @Column('bigint') count!: number;
  @Column('simple-json') event!: KubernetesEvent;
}
