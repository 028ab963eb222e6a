x-weave: &weave
  image: weave-outbox:0.2.0
  environment:
    WEAVE_DATABASE_URL_FILE: /run/secrets/database-url
    WEAVE_MASTER_KEY_FILE: /run/secrets/master-key
  secrets: [database-url, master-key]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: weave
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres-password
    secrets: [postgres-password]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the temporary server of a first start listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=weave]
      interval: 2s
      retries: 30

  migrate:
    <<: *weave
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *weave
    command: [api]
    ports: ["127.0.0.1:8080:8080"]

  dispatcher:
    <<: *weave
    command: [dispatcher]

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/delivery-health.json
    secrets: [grafana-password]
    volumes:
      - ../grafana/data-source.yaml:/etc/grafana/provisioning/datasources/weave.yaml:ro
      - ../grafana/dashboard-provider.yaml:/etc/grafana/provisioning/dashboards/weave.yaml:ro
      - ../grafana/delivery-health.json:/etc/grafana/dashboards/delivery-health.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

secrets:
  database-url:
    file: secrets/database-url
  master-key:
    file: secrets/master-key
  postgres-password:
    file: secrets/postgres-password
  grafana-password:
    file: secrets/grafana-password

volumes:
  postgres:
  prometheus:
  grafana:
