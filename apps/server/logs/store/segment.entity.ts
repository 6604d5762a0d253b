import { Column, Entity, PrimaryColumn } from 'typeorm';

/**
 * The records of one upload, append or trim. It fills in short transactions while it belongs to no log, and one
 * update then publishes it, so a log never shows half of it.
 */
@Entity('log_segments')
export class Segment {
  @PrimaryColumn('text') id!: string;
  /** Its blocks are being removed. */
  @Column('boolean') discarded!: boolean;
  @Column('text', { nullable: true }) logId!: string | null;
  /** The log's revision with this segment in it. */
  @Column('bigint') revision!: number;
  @Column('bigint') records!: number;
  /** The generations of the log that it is part of, the second excluded. */
  @Column('integer') addedIn!: number;
  @Column('integer', { nullable: true }) retiredIn!: number | null;
  /** Set unless it is part of a log's current generation. */
  @Column('text', { nullable: true }) expiresAt!: string | null;
}
