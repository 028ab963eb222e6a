apiVersion: 1
providers:
  - name: Weave Outbox
    type: file
    options:
      path: /etc/grafana/dashboards
