# Every replica reports the installation's gauges, hence max. Give each installation a job of its own.
groups:
  - name: weave
    rules:
      - alert: WeaveNoDispatcher
        expr: max by (job) (weave_dispatchers_alive) == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "No dispatcher is running, so nothing is being sent."
          runbook: docs/runbook.md#weavenodispatcher

      - alert: WeaveDatabaseUnreachable
        expr: weave_database_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} gets no answer from PostgreSQL."
          runbook: docs/runbook.md#weavedatabaseunreachable

      - alert: WeaveMetricsAbsent
        expr: absent(weave_database_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus reaches no Weave process, so no other alert can fire."
          runbook: docs/runbook.md#weavemetricsabsent

      - alert: WeaveBacklogStuck
        expr: max by (job) (weave_oldest_due_age_seconds) > 300
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "A delivery that is free to go has waited {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#weavebacklogstuck

      - alert: WeaveApiErrors
        expr: |
          sum by (job) (rate(weave_api_requests_total{status=~"5.."}[5m]))
            / sum by (job) (rate(weave_api_requests_total[5m])) > 0.05
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of API requests end in a server error."
          runbook: docs/runbook.md#weaveapierrors

      - alert: WeaveIncidentsOpen
        expr: max by (job) (weave_open_incidents) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Incidents that wait for a retry or to be closed: {{ $value }}."
          runbook: docs/runbook.md#weaveincidentsopen

      - alert: WeaveMostAttemptsFailing
        expr: |
          sum by (job) (rate(weave_attempts_total{outcome!="ACK"}[5m]))
            / sum by (job) (rate(weave_attempts_total[5m])) > 0.5
          and sum by (job) (rate(weave_attempts_total[5m])) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of attempts fail."
          runbook: docs/runbook.md#weavemostattemptsfailing

      - alert: WeaveCredentialsFailing
        expr: rate(weave_attempts_total{reason="credential"}[15m]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot resolve or use a secret."
          runbook: docs/runbook.md#weavecredentialsfailing

      - alert: WeaveLeasesExpiring
        expr: sum by (job) (rate(weave_expired_leases_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Leases keep running out, so receivers are getting duplicates."
          runbook: docs/runbook.md#weaveleasesexpiring

      - alert: WeaveSendSlotsFull
        expr: avg_over_time(weave_send_slots_in_use[5m]) / weave_send_slots > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has almost no free send slot."
          runbook: docs/runbook.md#weavesendslotsfull

      - alert: WeaveVacuumHeldBack
        expr: |
          max by (job) (weave_oldest_snapshot_age_seconds) > 300
          and max by (job) (weave_queue_dead_rows) > 100000
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A transaction open for {{ $value | humanizeDuration }} keeps the queue from being vacuumed."
          runbook: docs/runbook.md#weavevacuumheldback

      - alert: WeaveHousekeepingFailing
        expr: sum by (job, task) (increase(weave_housekeeping_failures_total[5m])) > 5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Each {{ $labels.task }} batch fails, so that work is not being done."
          runbook: docs/runbook.md#weavehousekeepingfailing

      - alert: WeaveDispatchPaused
        expr: max by (job) (weave_dispatch_paused) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "All sending has been paused for half an hour."
          runbook: docs/runbook.md#weavedispatchpaused
