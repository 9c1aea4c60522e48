# Alert rules for webhook-receiver; docs/monitoring.md says what to do about each.
# Receivers that share a Redis report the same queues, so give them one job, and give each other
# store a job of its own.
groups:
  - name: webhook-receiver
    rules:
      - alert: WebhookReceiverDown
        expr: |
          up == 0
          and on (job, instance) last_over_time(webhook_receiver_build_info[7d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      # These repeat the receiver's own problems, whose cause `status --check` gives.
      - alert: WebhookNotDelivering
        expr: max by (job, endpoint) (webhook_receiver_problem{problem="stuck"})
        labels: {severity: critical}
        annotations:
          summary: "Events of {{ $labels.endpoint }} wait, and none succeeds"

      - alert: WebhookLeftPaused
        expr: max by (job, endpoint) (webhook_receiver_problem{problem="paused"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} has been paused for 6 hours"

      - alert: WebhookDeadEvents
        expr: max by (job, endpoint) (webhook_receiver_problem{problem="dead"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} has dead events"

      - alert: WebhookRefusing
        expr: max by (job, endpoint) (webhook_receiver_problem{problem="refused"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} refused a signed request, and has accepted nothing since"

      - alert: WebhookSenderOverdue
        expr: max by (job, endpoint) (webhook_receiver_problem{problem="silent"})
        labels: {severity: warning}
        annotations:
          summary: "Nothing authentic has reached {{ $labels.endpoint }} within its expect_every"

      - alert: WebhookRedisDown
        expr: max by (job, instance, endpoint) (webhook_receiver_problem{problem="store"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis"

      - alert: WebhookFull
        expr: max by (job, instance, endpoint) (webhook_receiver_problem{problem="full"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is short of room"

      - alert: WebhookDamaged
        expr: max by (job, instance, endpoint) (webhook_receiver_problem{problem="damaged"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} found stored data lost or damaged"

      - alert: WebhookAlertsFailing
        expr: max by (job, instance, endpoint) (webhook_receiver_problem{problem="alerts"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot send its own alerts"

      # These need a history, which only Prometheus has.
      - alert: WebhookSpoolInUse
        expr: webhook_receiver_spool_bytes > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events wait in the spool of {{ $labels.instance }}"

      - alert: WebhookDeliveriesNotStored
        expr: sum by (job, endpoint) (increase(webhook_receiver_deliveries_total{result="unavailable"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Deliveries to {{ $labels.endpoint }} were answered with 503"

      # Against the day before, so that a scanner's steady noise stays quiet.
      - alert: WebhookRefusalsRising
        expr: |
          sum by (job, endpoint) (increase(webhook_receiver_deliveries_total{result=~"signature|timestamp|too_large|malformed"}[1h])) >= 3
          unless
          sum by (job, endpoint) (increase(webhook_receiver_deliveries_total{result=~"signature|timestamp|too_large|malformed"}[1h]))
          < 3 / 24 * sum by (job, endpoint) (increase(webhook_receiver_deliveries_total{result=~"signature|timestamp|too_large|malformed"}[1d] offset 1h))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} refuses more deliveries than usual"

      # Only for a sender that was busy enough for a silent day to be odd.
      - alert: WebhookSenderSilent
        expr: |
          sum by (job, endpoint) (increase(webhook_receiver_deliveries_total{result=~"accepted|duplicate|ignored"}[1d])) == 0
          and sum by (job, endpoint) (increase(webhook_receiver_deliveries_total{result=~"accepted|duplicate|ignored"}[7d] offset 1d)) >= 35
        labels: {severity: warning}
        annotations:
          summary: "Nothing authentic has reached {{ $labels.endpoint }} for a day"
