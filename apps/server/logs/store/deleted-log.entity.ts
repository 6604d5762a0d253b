import { Column, Entity, PrimaryColumn } from 'typeorm';

/** All that is left of a log, so that a link to it can say what happened. */
@Entity('deleted_logs')
export class DeletedLog {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  /** Null if version 0.1.0 deleted it. */
  @Column('text', { nullable: true }) at!: string | null;
}
