import { Gauge } from 'prom-client';
import { stateOf } from '../divergences/divergence-view.js';
import type { DivergenceRepository } from '../divergences/store/divergence.repository.js';
import { UNFINISHED } from '../runs/run.entity.js';
import type { RunRepository } from '../runs/run.repository.js';
import type { Schedule } from '../schedules/schedule.entity.js';
import type { ScheduleRepository } from '../schedules/schedule.repository.js';
import type { DeliveryRepository } from '../webhooks/delivery.repository.js';

interface Stored {
  divergences: DivergenceRepository;
  runs: RunRepository;
  schedules: ScheduleRepository;
  deliveries: DeliveryRepository;
}

type Sample = [labels: Record<string, string>, value: number];

/** Samples with the same labels add up. */
function gauge(name: string, help: string, labelNames: string[], read: () => Promise<Sample[]>): Gauge {
  return new Gauge({
    name,
    help,
    labelNames,
    registers: [],
    async collect() {
      const samples = await read();
      this.reset();
      for (const [labels, value] of samples) this.inc(labels, value);
    },
  });
}

export function storedGauges(stored: Stored): Gauge[] {
  const perSchedule = (value: (schedule: Schedule) => number) => async (): Promise<Sample[]> =>
    (await stored.schedules.all())
      .filter(({ paused }) => !paused)
      .map((schedule) => [{ schedule: schedule.name, id: schedule.id }, value(schedule)]);
  const divergences = async (): Promise<Sample[]> => {
    // A comparison runs versions that are not deployed, and what only those showed should raise no alert.
    const rows = await stored.divergences.seenByReplays();
    return rows.map((row) => [
      { reconciler: row.reconciler, kind: row.kind, severity: row.severity, state: stateOf(row) },
      1,
    ]);
  };
  return [
    gauge(
      'relist_divergences',
      'Divergences that a replay has seen',
      ['reconciler', 'kind', 'severity', 'state'],
      divergences,
    ),
    gauge('relist_runs', 'Replays, comparisons and traces that have not finished', ['status'], () =>
      Promise.all(UNFINISHED.map(async (status): Promise<Sample> => [{ status }, await stored.runs.count({ status })])),
    ),
    gauge(
      'relist_schedule_failing',
      "1 if the schedule's last run failed or was inconclusive",
      ['schedule', 'id'],
      perSchedule(({ failing }) => Number(failing)),
    ),
    gauge(
      'relist_schedule_last_success_timestamp_seconds',
      'When the schedule last reached a verdict, or else when it was created',
      ['schedule', 'id'],
      perSchedule(({ lastSuccessAt, createdAt }) => Date.parse(lastSuccessAt ?? createdAt) / 1000),
    ),
    gauge('relist_webhooks_pending', 'Notices that a receiver has not yet accepted', [], async () => [
      [{}, await stored.deliveries.count()],
    ]),
  ];
}
