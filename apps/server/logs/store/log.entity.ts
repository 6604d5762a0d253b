import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { LogSummary, Tally } from '#events';

/** A row exists only once the whole upload is stored. */
@Entity('logs')
export class Log {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  /** No two logs have the same, so a request that comes twice makes one log. */
  @Column('text', { nullable: true }) creationKey!: string | null;
  @Column('boolean') live!: boolean;
  @Column('boolean') keepSecrets!: boolean;
  @Column('text') createdAt!: string;
  /** When something was last sent to it, even if that held no event. */
  @Column('text') updatedAt!: string;
  /** Records ever stored. It names a prefix of the log. */
  @Column('bigint') revision!: number;
  /** Records held now, which is fewer after a trim. */
  @Column('bigint') records!: number;
  /** Trims so far. */
  @Column('integer') generation!: number;
  /** Appends and trims so far. */
  @Column('bigint') version!: number;
  @Column('text', { nullable: true }) trimmedBefore!: string | null;
  /** False for a log of version 0.1.0 until it is next written to: its `KeyIndex` is not stored yet. */
  @Column('boolean') hasKeys!: boolean;
  @Column('simple-json') tally!: Tally;
  @Column('simple-json') summary!: LogSummary;
  @Column('bigint') summaryVersion!: number;
}
