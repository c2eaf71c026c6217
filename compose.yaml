# Two web processes and two workers on PostgreSQL and Redis. One container of the image alone, on
# SQLite, is enough for a household. Settings come from .env, which must set POSTGRES_PASSWORD.
name: pippa

x-pippa: &pippa
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    PIPPA_DATA_DIR: /data
    DATABASE_URL: postgres://pippa@postgres/pippa
    # Kept out of the address, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    # The ports are published on loopback only, so whatever connects is the host's own proxy.
    FORWARDED_ALLOW_IPS: "*"
  extra_hosts:
    - host.docker.internal:host-gateway
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *pippa
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000

  second-web:
    <<: *pippa
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8001:8000

  worker:
    <<: *pippa
    command: [worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pippa
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pippa]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    # It is only a doorbell, so it keeps nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
