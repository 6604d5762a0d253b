import { Injectable } from '@nestjs/common';
import { limits } from '#limits';
import { leaseMs } from '../background/settings.js';
import { isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { Database } from '../database/database.js';
import { ServiceLog } from '../logger.js';
import { isHolderDead, newClaim } from './claim.js';
import { RunResults } from './run-results.js';
import { Run } from './run.entity.js';

export type ClaimedRun = Run & { claim: string };

const REQUEUED = { status: 'queued', claim: null, claimedUntil: null, progress: null, startedAt: null } as const;

/** Hands each queued run to one server at a time, under a lease that the holder renews. */
@Injectable()
export class RunQueue {
  readonly leaseMs: number;

  constructor(
    config: ServerConfig,
    private readonly database: Database,
    private readonly results: RunResults,
    private readonly log: ServiceLog,
  ) {
    this.leaseMs = leaseMs(config);
  }

  /** The oldest run, though one that a server died under goes behind the others: it may be the cause. */
  async claimNext(): Promise<ClaimedRun | undefined> {
    const order = { interruptions: 'ASC', id: 'ASC' } as const;
    for (const run of await this.database.read.find(Run, { where: { status: 'queued' }, order, take: 4 })) {
      const claimed = {
        status: 'running' as const,
        claim: newClaim(),
        claimedUntil: isoTime(this.leaseMs),
        startedAt: isoTime(),
      };
      const { affected } = await this.database.write((manager) =>
        manager.update(Run, { id: run.id, status: 'queued' }, claimed),
      );
      if (affected) return { ...run, ...claimed };
    }
    return undefined;
  }

  /** False if the run was cancelled, deleted or taken over. Without `progress`, the stored one stays. */
  async renew({ id, claim }: ClaimedRun, progress?: Run['progress']): Promise<boolean> {
    const { affected } = await this.database.write((manager) =>
      manager.update(Run, { id, claim }, { claimedUntil: isoTime(this.leaseMs), progress }),
    );
    return Boolean(affected);
  }

  async release({ id, claim }: ClaimedRun): Promise<void> {
    await this.database.write((manager) => manager.update(Run, { id, claim }, REQUEUED));
  }

  /** Queues again the runs whose server is gone. */
  async recover(isOurs: (claim: string) => boolean): Promise<void> {
    for (const run of (await this.database.read.findBy(Run, { status: 'running' })) as ClaimedRun[]) {
      if (isOurs(run.claim) || (run.claimedUntil! > isoTime() && !isHolderDead(run.claim))) continue;
      const interruptions = run.interruptions + 1;
      this.log.warn('run was interrupted', { runId: run.id, interruptions });
      if (interruptions >= limits.replayInterruptions()) {
        const advice = "Look in the service's log for the cause, such as too little memory.";
        await this.results.fail(run, `The service stopped ${interruptions} times while running this. ${advice}`);
      } else
        await this.database.write((manager) =>
          manager.update(Run, { id: run.id, claim: run.claim }, { ...REQUEUED, interruptions }),
        );
    }
  }
}
