# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a busy, healthy installation raises nothing
    interval: 1m
    input_series:
      - series: weave_database_up{job="weave", instance="a"}
        values: 1x60
      - series: weave_dispatchers_alive{job="weave", instance="a"}
        values: 2x60
      - series: weave_dispatch_paused{job="weave", instance="a"}
        values: 0x60
      - series: weave_oldest_due_age_seconds{job="weave", instance="a"}
        values: 2x60
      - series: weave_open_incidents{job="weave", instance="a"}
        values: 0x60
      - series: weave_expired_leases_total{job="weave", instance="a"}
        values: 7x60
      - series: weave_send_slots{job="weave", instance="a"}
        values: 1024x60
      - series: weave_send_slots_in_use{job="weave", instance="a"}
        values: 600x60
      - series: weave_queue_dead_rows{job="weave", instance="a"}
        values: 250000x60
      - series: weave_oldest_snapshot_age_seconds{job="weave", instance="a"}
        values: 3x60
      - series: weave_attempts_total{job="weave", instance="a", outcome="ACK"}
        values: 0+6000x60
      - series: weave_attempts_total{job="weave", instance="a", outcome="DELIVERY_FAILED", reason="timeout"}
        values: 0+300x60
      - series: weave_api_requests_total{job="weave", instance="a", status="202"}
        values: 0+6000x60
      - series: weave_api_requests_total{job="weave", instance="a", status="503"}
        values: 0+6x60
    promql_expr_test:
      - { eval_time: 60m, expr: ALERTS, exp_samples: [] }

  - name: WeaveNoDispatcher waits out a short gap
    interval: 1m
    input_series:
      - series: weave_dispatchers_alive{job="weave", instance="a"}
        values: 1 1 0 1 1 0x5
      - series: weave_dispatchers_alive{job="weave", instance="b"}
        values: 1 1 0 1 1 0x5
    alert_rule_test:
      - { eval_time: 3m, alertname: WeaveNoDispatcher, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 6m
        expr: count(ALERTS{alertname="WeaveNoDispatcher", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveDatabaseUnreachable fires for one process
    interval: 1m
    input_series:
      - series: weave_database_up{job="weave", instance="a"}
        values: 1 0x10
      - series: weave_database_up{job="weave", instance="b"}
        values: 1x11
    alert_rule_test:
      - { eval_time: 2m, alertname: WeaveDatabaseUnreachable, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 3m
        expr: count(ALERTS{alertname="WeaveDatabaseUnreachable", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveMetricsAbsent fires when the last process is gone
    interval: 1m
    input_series:
      - series: weave_database_up{job="weave", instance="a"}
        values: 1 stale
      - series: weave_database_up{job="weave", instance="b"}
        values: 1x10 stale
    alert_rule_test:
      - { eval_time: 15m, alertname: WeaveMetricsAbsent, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 16m
        expr: count(ALERTS{alertname="WeaveMetricsAbsent", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveBacklogStuck fires as the wait grows
    interval: 1m
    input_series:
      - series: weave_oldest_due_age_seconds{job="weave", instance="a"}
        values: 0+60x20
    alert_rule_test:
      - { eval_time: 10m, alertname: WeaveBacklogStuck, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 11m
        expr: count(ALERTS{alertname="WeaveBacklogStuck", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveApiErrors counts server errors and not refusals
    interval: 1m
    input_series:
      - series: weave_api_requests_total{job="weave", instance="a", status="202"}
        values: 0+100x30
      - series: weave_api_requests_total{job="weave", instance="a", status="422"}
        values: 0+100x30
      - series: weave_api_requests_total{job="weave", instance="a", status="503"}
        values: 0x15 50+50x14
    alert_rule_test:
      - { eval_time: 15m, alertname: WeaveApiErrors, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 25m
        expr: count(ALERTS{alertname="WeaveApiErrors", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveIncidentsOpen leaves time to retry
    interval: 1m
    input_series:
      - series: weave_open_incidents{job="weave", instance="a"}
        values: 2x10 0 1x20
    alert_rule_test:
      - { eval_time: 26m, alertname: WeaveIncidentsOpen, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 27m
        expr: count(ALERTS{alertname="WeaveIncidentsOpen", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveMostAttemptsFailing ignores a trickle
    interval: 1m
    input_series:
      - series: weave_attempts_total{job="weave", instance="a", outcome="ACK"}
        values: 0+1x60
      - series: weave_attempts_total{job="weave", instance="a", outcome="RECEIVER_FAILURE"}
        values: 0+10x30 900+600x29
    alert_rule_test:
      - { eval_time: 30m, alertname: WeaveMostAttemptsFailing, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 50m
        expr: count(ALERTS{alertname="WeaveMostAttemptsFailing", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveCredentialsFailing ignores other reasons
    interval: 1m
    input_series:
      - series: weave_attempts_total{job="weave", instance="a", reason="dns"}
        values: 0+5x20
      - series: weave_attempts_total{job="weave", instance="a", reason="credential"}
        values: _x10 1+1x10
    alert_rule_test:
      - { eval_time: 9m, alertname: WeaveCredentialsFailing, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 13m
        expr: count(ALERTS{alertname="WeaveCredentialsFailing", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveLeasesExpiring ignores one crash
    interval: 1m
    input_series:
      - series: weave_expired_leases_total{job="weave", instance="a"}
        values: 0 500x19 501+1x20
    alert_rule_test:
      - { eval_time: 12m, alertname: WeaveLeasesExpiring, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 32m
        expr: count(ALERTS{alertname="WeaveLeasesExpiring", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveSendSlotsFull fires near the limit
    interval: 1m
    input_series:
      - series: weave_send_slots{job="weave", instance="a"}
        values: 1024x50
      - series: weave_send_slots_in_use{job="weave", instance="a"}
        values: 512x20 1000x29
    alert_rule_test:
      - { eval_time: 20m, alertname: WeaveSendSlotsFull, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 45m
        expr: count(ALERTS{alertname="WeaveSendSlotsFull", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveVacuumHeldBack needs dead rows as well as an old transaction
    interval: 1m
    input_series:
      - series: weave_oldest_snapshot_age_seconds{job="weave", instance="a"}
        values: 0+60x30
      - series: weave_queue_dead_rows{job="weave", instance="a"}
        values: 100x20 200000x9
    alert_rule_test:
      - { eval_time: 20m, alertname: WeaveVacuumHeldBack, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 26m
        expr: count(ALERTS{alertname="WeaveVacuumHeldBack", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveHousekeepingFailing allows a rare failure
    interval: 1m
    input_series:
      - series: weave_housekeeping_failures_total{job="weave", instance="a", task="purge"}
        values: 0+0.5x20 22+12x20
    alert_rule_test:
      - { eval_time: 20m, alertname: WeaveHousekeepingFailing, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 38m
        expr: count(ALERTS{alertname="WeaveHousekeepingFailing", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: WeaveDispatchPaused allows a short pause
    interval: 1m
    input_series:
      - series: weave_dispatch_paused{job="weave", instance="a"}
        values: 0 1x40
    alert_rule_test:
      - { eval_time: 30m, alertname: WeaveDispatchPaused, exp_alerts: [] }
    promql_expr_test:
      - eval_time: 31m
        expr: count(ALERTS{alertname="WeaveDispatchPaused", alertstate="firing"})
        exp_samples: [{ value: 1 }]
