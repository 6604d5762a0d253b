# Every server on one database reports the same gauges, hence `max by`.
groups:
  - name: relist
    rules:
      - alert: RelistDivergence
        expr: max by (reconciler, kind) (relist_divergences{severity="error", state=~"open|regressed"}) > 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.reconciler }} has an unresolved {{ $labels.kind }} divergence'
      - alert: RelistScheduleFailing
        expr: max by (schedule, id) (relist_schedule_failing) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'The last run of {{ $labels.schedule }} failed or was inconclusive'
      # 26 hours suits a nightly schedule.
      - alert: RelistScheduleOverdue
        expr: time() - max by (schedule, id) (relist_schedule_last_success_timestamp_seconds) > 26 * 3600
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.schedule }} has reached no verdict for more than a day'
      - alert: RelistWebhooksStuck
        expr: max(relist_webhooks_pending) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A webhook receiver is not accepting notices
