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

  - name: each problem has its own alert while it is open, once for two receivers unless it is a machine's
    interval: 1m
    input_series:
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="a", problem="stuck"}', values: _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="b", problem="stuck"}', values: _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="a", problem="paused"}', values: _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="b", problem="paused"}', values: _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="a", problem="dead"}', values: _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="b", problem="dead"}', values: _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="a", problem="refused"}', values: _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="b", problem="refused"}', values: _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="a", problem="silent"}', values: _ _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{endpoint="forms", instance="b", problem="silent"}', values: _ _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{instance="a", problem="store"}', values: _ _ _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{instance="a", problem="full"}', values: _ _ _ _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{instance="a", problem="damaged"}', values: _ _ _ _ _ _ _ _ 1 stale}
      - {series: 'webhook_receiver_problem{instance="a", problem="alerts"}', values: _ _ _ _ _ _ _ _ _ 1 stale}
    alert_rule_test:
      - alertname: WebhookNotDelivering
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: forms}
            exp_annotations: {summary: "Events of forms wait, and none succeeds"}
      - {alertname: WebhookNotDelivering, eval_time: 2m}
      - alertname: WebhookLeftPaused
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: forms}
            exp_annotations: {summary: "forms has been paused for 6 hours"}
      - {alertname: WebhookLeftPaused, eval_time: 3m}
      - alertname: WebhookDeadEvents
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: forms}
            exp_annotations: {summary: "forms has dead events"}
      - {alertname: WebhookDeadEvents, eval_time: 4m}
      - alertname: WebhookRefusing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: forms}
            exp_annotations: {summary: "forms refused a signed request, and has accepted nothing since"}
      - {alertname: WebhookRefusing, eval_time: 5m}
      - alertname: WebhookSenderOverdue
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: forms}
            exp_annotations: {summary: "Nothing authentic has reached forms within its expect_every"}
      - {alertname: WebhookSenderOverdue, eval_time: 6m}
      - alertname: WebhookRedisDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot use Redis"}
      - {alertname: WebhookRedisDown, eval_time: 7m}
      - alertname: WebhookFull
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a is short of room"}
      - {alertname: WebhookFull, eval_time: 8m}
      - alertname: WebhookDamaged
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a found stored data lost or damaged"}
      - {alertname: WebhookDamaged, eval_time: 9m}
      - alertname: WebhookAlertsFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a cannot send its own alerts"}
      - {alertname: WebhookAlertsFailing, eval_time: 10m}

  - name: an outage, as against a restart of Redis
    interval: 1m
    input_series:
      - {series: 'webhook_receiver_spool_bytes{instance="a"}', values: 0+100x10}
      - {series: 'webhook_receiver_deliveries_total{endpoint="forms", result="unavailable"}', values: 0x9 1}
      - {series: 'webhook_receiver_spool_bytes{instance="b"}', values: 0x7 50 50 0}
    alert_rule_test:
      - {alertname: WebhookDeliveriesNotStored, eval_time: 9m}
      - alertname: WebhookSpoolInUse
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: Events wait in the spool of a}
      - alertname: WebhookDeliveriesNotStored
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: forms}
            exp_annotations: {summary: Deliveries to forms were answered with 503}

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
