import type { Cluster } from '#cluster';
import type { Checkpoint, Observation } from './observation.js';
import { objectOf } from './queries.js';

const WORTH_GOING_BACK = 2000;

/** Rebuilds the cluster at a checkpoint from the writes, so that a trial need keep no copies. Going forward is cheap. */
export class Playback {
  private cluster: Cluster | undefined;
  private position = 0;

  constructor(private readonly seen: Pick<Observation, 'initial' | 'final' | 'beginning' | 'writes'>) {}

  /** Good until the next call. Fork it to keep it or to change it. */
  at({ position }: Checkpoint): Cluster {
    const { initial, final, beginning, writes } = this.seen;
    if (position === writes.length) return final;
    if (!this.cluster || position < this.position) {
      this.cluster = initial.fork();
      this.position = beginning.position;
    }
    if (position - this.position > writes.length - position + WORTH_GOING_BACK) this.goBackFromEnd(position);
    for (; this.position < position; this.position++) this.cluster.redo(writes[this.position]!);
    return this.cluster;
  }

  private goBackFromEnd(position: number): void {
    const later = this.seen.writes.slice(position);
    // The cluster remembers that a namespace was deleted, and that cannot be undone.
    if (later.some(({ kind }) => kind === 'Namespace')) return;
    this.cluster = this.seen.final.fork();
    this.position = position;
    for (const write of later.reverse()) this.cluster.restore(objectOf(write), objectOf(write).metadata, write.before);
  }
}
