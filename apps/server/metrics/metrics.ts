import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import { Database } from '../database/database.js';
import { storedGauges } from './stored-gauges.js';

/** Counters are this process's own. Gauges come from the database, so every server reports the same. */
@Injectable()
export class Metrics {
  readonly registry = new Registry();
  readonly finished = new Counter({
    name: 'relist_runs_finished_total',
    help: 'Replays and comparisons that succeeded or failed',
    labelNames: ['type', 'status'],
    registers: [this.registry],
  });
  readonly duration = new Histogram({
    name: 'relist_run_duration_seconds',
    help: 'Time from the start of a run to its result',
    buckets: [0.25, 1, 5, 15, 60, 300, 1800, 7200],
    registers: [this.registry],
  });
  readonly trials = new Counter({
    name: 'relist_trials_total',
    help: 'Trials of the runs that succeeded',
    registers: [this.registry],
  });
  readonly webhooks = new Counter({
    name: 'relist_webhook_attempts_total',
    help: 'Attempts to deliver a webhook',
    labelNames: ['outcome'],
    registers: [this.registry],
  });

  constructor(database: Database) {
    // increase() cannot see the first step of a series that did not exist before.
    for (const type of ['replay', 'comparison'])
      for (const status of ['succeeded', 'failed']) this.finished.inc({ type, status }, 0);
    for (const outcome of ['delivered', 'retried', 'abandoned']) this.webhooks.inc({ outcome }, 0);
    for (const gauge of storedGauges(database)) this.registry.registerMetric(gauge);
    collectDefaultMetrics({ register: this.registry });
  }
}
