global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # One job holds every process of an installation: the alerts and the dashboard group by it.
  - job_name: weave
    dns_sd_configs:
      # The Compose services. In Kubernetes: weave-metrics.NAMESPACE.svc.cluster.local
      - names: [api, dispatcher]
        type: A
        port: 9464
