import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A notice that one receiver has not yet accepted. */
@Entity('webhook_deliveries')
export class Delivery {
  @PrimaryColumn('text') id!: string;
  /** A hash of the URL, which is often a secret itself. So only a URL that is still configured is ever called. */
  @Column('text') receiver!: string;
  @Column('text') event!: string;
  @Column('text') body!: string;
  @Column('integer') attempts!: number;
  @Column('text') dueAt!: string;
}
