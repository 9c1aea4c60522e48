# promtool's tests of the alert rules. Each has a series that must fire and some that must not.
rule_files: [../../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: down, but only for our own targets
    interval: 1m
    input_series:
      - {series: 'up{job="w", instance="a"}', values: 1x4 0x20}
      - {series: 'webhook_receiver_build_info{job="w", instance="a", version="1"}', values: 1x4 stale}
      - {series: 'up{job="other", instance="b"}', values: 0x25}
    alert_rule_test:
      - {alertname: WebhookReceiverDown, eval_time: 6m}
      - alertname: WebhookReceiverDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: w, instance: a}
            exp_annotations: {summary: a does not answer}

  - name: stuck, as against paused, idle, or a backlog that another receiver works off
    interval: 1m
    input_series:
      - {series: 'webhook_receiver_oldest_wait_seconds{endpoint="stuck"}', values: 0+60x30}
      - {series: 'webhook_receiver_attempts_total{endpoint="stuck", result="done"}', values: 7x30}
      - {series: 'webhook_receiver_attempts_total{endpoint="stuck", result="retry"}', values: 0+1x30}
      - {series: 'webhook_receiver_paused{endpoint="stuck"}', values: 0x30}
      - {series: 'webhook_receiver_oldest_wait_seconds{endpoint="held"}', values: 0+60x30}
      - {series: 'webhook_receiver_paused{endpoint="held"}', values: 1x400}
      - {series: 'webhook_receiver_oldest_wait_seconds{endpoint="idle"}', values: 0x30}
      - {series: 'webhook_receiver_oldest_wait_seconds{endpoint="busy", instance="a"}', values: 0+60x30}
      - {series: 'webhook_receiver_attempts_total{endpoint="busy", instance="b", result="done"}', values: 0+5x30}
    alert_rule_test:
      - {alertname: WebhookNotDelivering, eval_time: 14m}
      - alertname: WebhookNotDelivering
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: stuck}
            exp_annotations: {summary: "Events of stuck wait, and no hook has succeeded for 15 minutes"}
      - {alertname: WebhookLeftPaused, eval_time: 5h}
      - alertname: WebhookLeftPaused
        eval_time: 370m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: held}
            exp_annotations: {summary: held has been paused for 6 hours}

  - name: dead events, once for two receivers
    interval: 1m
    input_series:
      - {series: 'webhook_receiver_events{endpoint="forms", instance="a", state="dead"}', values: 0 2 0}
      - {series: 'webhook_receiver_events{endpoint="forms", instance="b", state="dead"}', values: 0 2 0}
      - {series: 'webhook_receiver_events{endpoint="forms", instance="a", state="done"}', values: 9 9 9}
    alert_rule_test:
      - alertname: WebhookDeadEvents
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: forms}
            exp_annotations: {summary: "Dead events of forms: 2"}
      - {alertname: WebhookDeadEvents, eval_time: 2m}

  - name: an outage, as against a restart of Redis
    interval: 1m
    input_series:
      - {series: 'webhook_receiver_redis_up{instance="a"}', values: 0x10}
      - {series: 'webhook_receiver_spool_bytes{instance="a"}', values: 0+100x10}
      - {series: 'webhook_receiver_spool_limit_bytes{instance="a"}', values: 1000x10}
      - {series: 'webhook_receiver_spool_damaged_records{instance="a"}', values: 0x8 1}
      - {series: 'webhook_receiver_deliveries_total{endpoint="forms", result="unavailable"}', values: 0x9 1}
      - {series: 'webhook_receiver_redis_up{instance="b"}', values: 1x7 0 0 1}
      - {series: 'webhook_receiver_spool_bytes{instance="b"}', values: 0x7 50 50 0}
      - {series: 'webhook_receiver_spool_limit_bytes{instance="b"}', values: 1000x10}
    alert_rule_test:
      - {alertname: WebhookSpoolNearlyFull, eval_time: 8m}
      - {alertname: WebhookSpoolDamaged, eval_time: 8m}
      - {alertname: WebhookDeliveriesNotStored, eval_time: 9m}
      - alertname: WebhookRedisDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a cannot use Redis}
      - alertname: WebhookSpoolInUse
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: Events wait in the spool of a}
      - alertname: WebhookSpoolNearlyFull
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: The spool of a is 90% full}
      - alertname: WebhookSpoolDamaged
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a found damaged records in its spool}
      - alertname: WebhookDeliveriesNotStored
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: forms}
            exp_annotations: {summary: Deliveries to forms were answered with 503}

  - name: nearly full, as against roomy or unlimited
    interval: 1m
    input_series:
      - {series: 'webhook_receiver_redis_memory_used_bytes{job="full"}', values: 75x15}
      - {series: 'webhook_receiver_redis_memory_limit_bytes{job="full"}', values: 100x15}
      - {series: 'webhook_receiver_redis_memory_used_bytes{job="roomy"}', values: 65x15}
      - {series: 'webhook_receiver_redis_memory_limit_bytes{job="roomy"}', values: 100x15}
      - {series: 'webhook_receiver_redis_memory_used_bytes{job="unlimited"}', values: 75x15}
      - {series: 'webhook_receiver_redis_memory_limit_bytes{job="unlimited"}', values: 0x15}
    alert_rule_test:
      - alertname: WebhookRedisNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: full}
            exp_annotations: {summary: Redis is at 75% of its memory limit}

  - name: a renewed secret and a silent sender, as against steady noise and a rare sender
    interval: 5m
    input_series:
      - {series: 'webhook_receiver_deliveries_total{endpoint="renewed", result="signature"}', values: 0x330 1+1x5}
      - {series: 'webhook_receiver_deliveries_total{endpoint="scanned", result="signature"}', values: 0+10x336}
      - {series: 'webhook_receiver_deliveries_total{endpoint="silent", result="accepted"}', values: 0+2x30 60x305}
      - {series: 'webhook_receiver_deliveries_total{endpoint="rare", result="accepted"}', values: 0+1x3 3x332}
      - {series: 'webhook_receiver_deliveries_total{endpoint="restarted", result="accepted"}', values: 0+2x30 0+1x305}
    alert_rule_test:
      - {alertname: WebhookRefusalsRising, eval_time: 27h}
      - alertname: WebhookRefusalsRising
        eval_time: 28h
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: renewed}
            exp_annotations: {summary: renewed refuses more deliveries than usual}
      - {alertname: WebhookSenderSilent, eval_time: 26h}
      - alertname: WebhookSenderSilent
        eval_time: 28h
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: silent}
            exp_annotations: {summary: Nothing authentic has reached silent for a day}
