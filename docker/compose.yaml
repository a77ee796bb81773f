name: teamlore

x-teamlore: &teamlore
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  env_file: .env
  environment:
    TEAMLORE_PUBLIC_URL: ${TEAMLORE_PUBLIC_URL:?set it in .env}
    TEAMLORE_SECRET_KEY: ${TEAMLORE_SECRET_KEY:?set it in .env}
    TEAMLORE_DATABASE_URL: postgres://teamlore@postgres:5432/teamlore
    # Outside the URL, where a password would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    TEAMLORE_REDIS_URL: redis://redis:6379/0
    # A proxy on the host arrives from this network's gateway.
    TEAMLORE_TRUSTED_PROXIES: ${TEAMLORE_TRUSTED_PROXIES:-${SUBNET:-172.29.84.0/24}}
  volumes:
    - data:/data
  # The workers map their counts from here, and a mapped file on a full disk ends the process.
  tmpfs: [/tmp]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *teamlore
    command: [teamlore, serve, --host, 0.0.0.0, --port, "8000", --workers, "${WEB_WORKERS:-2}"]
    ports:
      - 127.0.0.1:${WEB_PORT:-8000}:8000

  worker:
    <<: *teamlore
    command: [teamlore, worker]
    healthcheck: {disable: true}

  beat:
    <<: *teamlore
    command: [teamlore, beat]
    healthcheck: {disable: true}

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: teamlore
      POSTGRES_DB: teamlore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that first fills the volume answers on the socket and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, teamlore]
      interval: 5s
      retries: 24

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 24

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-172.29.84.0/24}

volumes:
  data:
  postgres:
