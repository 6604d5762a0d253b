import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import { DivergenceRepository } from '../divergences/store/divergence.repository.js';
import { RunRepository } from '../runs/run.repository.js';
import { ScheduleRepository } from '../schedules/schedule.repository.js';
import { DeliveryRepository } from '../webhooks/delivery.repository.js';
import { storedGauges } from './stored-gauges.js';

/** Counters are this process's own. Gauges come from the database, so every server reports the same. */
@Injectable()
export class Metrics {
  readonly registry = new Registry();
  readonly finished = new Counter({
    name: 'relist_runs_finished_total',
    help: 'Replays, comparisons and traces that succeeded or failed',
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

  constructor(
    divergences: DivergenceRepository,
    runs: RunRepository,
    schedules: ScheduleRepository,
    deliveries: DeliveryRepository,
  ) {
    // increase() cannot see the first step of a series that did not exist before.
    for (const type of ['replay', 'comparison', 'trace'])
      for (const status of ['succeeded', 'failed']) this.finished.inc({ type, status }, 0);
    for (const outcome of ['delivered', 'retried', 'abandoned']) this.webhooks.inc({ outcome }, 0);
    for (const gauge of storedGauges({ divergences, runs, schedules, deliveries })) this.registry.registerMetric(gauge);
    collectDefaultMetrics({ register: this.registry });
  }
}
