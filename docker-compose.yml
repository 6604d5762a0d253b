# One process on SQLite, at http://127.0.0.1:3000:
#   RELIST_TOKEN=... docker compose up
# PostgreSQL, Redis and two workers, at http://127.0.0.1:3001:
#   RELIST_TOKEN=... docker compose --profile scale up server worker
name: relist

x-relist: &relist
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-reconcilers: &reconcilers ${RELIST_RECONCILERS:-./examples/reconcilers}:/reconcilers:ro

# A name without a value is passed on only if it is set in the shell or in .env.
x-settings: &settings
  RELIST_TOKEN:
  RELIST_APPEND_TOKEN:
  RELIST_READ_TOKEN:
  RELIST_ALLOWED_HOSTS:
  RELIST_PUBLIC_URL:
  RELIST_SECRET_KEY:
  RELIST_WEBHOOK_URLS:
  RELIST_WEBHOOK_SECRET:
  RELIST_WEBHOOK_NOTIFY:
  RELIST_RETAIN_LOGS:
  RELIST_RETAIN_REPLAYS:

x-ready: &ready
  test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
  interval: 10s
  start_period: 30s

services:
  relist:
    <<: *relist
    command: [serve]
    environment: *settings
    ports: ['127.0.0.1:3000:3000']
    volumes: ['data:/data', *reconcilers]
    healthcheck: *ready

  server:
    <<: *relist
    profiles: [scale]
    command: [serve]
    environment:
      <<: *settings
      RELIST_DATABASE_URL: postgres://relist@postgres:5432/relist
      # Apart from the URL, in which a / or a # would have to be escaped.
      PGPASSWORD: ${POSTGRES_PASSWORD:-relist}
      RELIST_REDIS_URL: redis://redis:6379
    ports: ['127.0.0.1:3001:3000']
    volumes: [*reconcilers]
    healthcheck: *ready
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker:
    <<: *relist
    profiles: [scale]
    command: [worker]
    environment:
      RELIST_REDIS_URL: redis://redis:6379
    deploy: { replicas: 2 }
    depends_on:
      redis: { condition: service_healthy }

  postgres:
    image: postgres:15
    profiles: [scale]
    restart: unless-stopped
    environment:
      POSTGRES_USER: relist
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-relist}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, relist]
      interval: 5s

  redis:
    image: redis:7
    profiles: [scale]
    restart: unless-stopped
    command: [redis-server, --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
