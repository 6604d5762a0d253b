import { Injectable } from '@nestjs/common';
import { type LogSummary, suitedReconcilers } from '#events';
import { ServiceLog } from '../logger.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';

type Listing = Awaited<ReturnType<ReconcilersService['list']>>;

const LISTING_LIFE_MS = 60_000;

/** Listing reconcilers loads each module, so only the first answer waits for it, and later ones use the last list. */
@Injectable()
export class SuitedReconcilers {
  private listing?: Promise<Listing>;
  private staleAtMs = 0;

  constructor(
    private readonly reconcilers: ReconcilersService,
    private readonly log: ServiceLog,
  ) {}

  async of(summary: LogSummary): Promise<string[]> {
    this.prepare();
    return suitedReconcilers(summary, await this.listing!);
  }

  prepare(): void {
    if (Date.now() < this.staleAtMs) return;
    this.staleAtMs = Date.now() + LISTING_LIFE_MS;
    const fresh = this.list();
    this.listing ??= fresh;
    void fresh.then(() => (this.listing = fresh));
  }

  private list(): Promise<Listing> {
    return this.reconcilers.list().catch((error: unknown) => {
      this.log.warn('reconcilers could not be listed', { error });
      return [];
    });
  }
}
