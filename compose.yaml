# POSTGRES_PASSWORD=$(openssl rand -hex 16) docker compose up --scale worker=2
x-process: &process
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  environment:
    LEAK_ARENA_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD:?}@database/postgres
    LEAK_ARENA_PUBLIC_URL: ${LEAK_ARENA_PUBLIC_URL:-}
  depends_on:
    database: {condition: service_healthy}

services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1], interval: 2s, retries: 30}

  server:
    <<: *process
    command: [serve, --accounts, --host, 0.0.0.0, --no-jobs]
    # Put a proxy with TLS in front.
    ports: ["127.0.0.1:8090:8090"]
    volumes: ["server:/data"]

  worker:
    <<: *process
    command: [worker]

volumes:
  database:
  server:
