# memhouse on one machine, with its PostgreSQL and NATS. See docs/how-to/deploy.md.
name: memhouse

x-memhouse: &memhouse
  image: memhouse:0.2.0
  pull_policy: never  # `migrate` builds it. Two services that build one tag fail under Bake.
  read_only: true
  volumes: [/tmp]
  cap_drop: [ALL]
  init: true

services:
  postgres:
    image: pgvector/pgvector:pg18
    # An error's detail can quote a row.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic, -c, max_wal_size=256MB, -c, wal_compression=lz4]
    environment:
      POSTGRES_DB: memhouse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?docs/how-to/deploy.md says how to make deploy/.env}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 60
    restart: unless-stopped

  nats:  # it needs no volume, as PostgreSQL holds every job
    image: nats:2.10
    command: [--jetstream]
    restart: unless-stopped

  migrate:
    <<: *memhouse
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [migrate]
    environment:
      MEMHOUSE_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD}@postgres:5432/memhouse
      MEMHOUSE_NATS_URL: nats://nats:4222
    depends_on:
      postgres: {condition: service_healthy}
      nats: {condition: service_started}

  login:  # the services' own, which is no superuser
    image: pgvector/pgvector:pg18
    entrypoint:
      - psql
      - postgresql://postgres:${POSTGRES_PASSWORD}@postgres:5432/memhouse
      - --set=ON_ERROR_STOP=1
      - --command=DO $$$$ BEGIN CREATE ROLE memhouse; EXCEPTION WHEN duplicate_object THEN END $$$$
      - --command=ALTER ROLE memhouse LOGIN NOINHERIT PASSWORD '${SERVICE_PASSWORD:?}'
      - >-
        --command=GRANT memhouse_ingest, memhouse_extraction, memhouse_governance,
        memhouse_document, memhouse_projection, memhouse_portability, memhouse_admin TO memhouse
    depends_on:
      migrate: {condition: service_completed_successfully}

  memhouse:
    <<: *memhouse
    command: [serve, ingest, extraction, governance, document, projection, portability, admin, gateway, --wait]
    env_file: .env  # the two keys, and any other setting
    environment:
      POSTGRES_PASSWORD: ""
      MEMHOUSE_DATABASE_URL: postgresql://memhouse:${SERVICE_PASSWORD}@postgres:5432/memhouse
      MEMHOUSE_NATS_URL: nats://nats:4222
      MEMHOUSE_MODEL_PROVIDER: ${MEMHOUSE_MODEL_PROVIDER:-local}
      MEMHOUSE_BLOB_DIR: /var/lib/memhouse/blobs
      MEMHOUSE_DATABASE_DISK: /var/lib/memhouse  # Docker keeps all volumes on one disk
      # So that commands that are run in this container find the services.
      MEMHOUSE_INGEST_ADDRESS: &self 127.0.0.1:4001
      MEMHOUSE_GOVERNANCE_ADDRESS: *self
      MEMHOUSE_DOCUMENT_ADDRESS: *self
      MEMHOUSE_PROJECTION_ADDRESS: *self
      MEMHOUSE_PORTABILITY_ADDRESS: *self
      MEMHOUSE_ADMIN_ADDRESS: *self
    ports: ["127.0.0.1:4000:4000"]
    volumes: [blobs:/var/lib/memhouse, /tmp]  # archives pass through /tmp, so it is on a disk
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 4000); c.request('GET', '/api/ready'); exit(c.getresponse().status != 200)"]
      interval: 10s
      start_period: 2m
    stop_grace_period: 25s
    restart: unless-stopped
    depends_on:
      login: {condition: service_completed_successfully}

volumes:
  postgres:
  blobs:
