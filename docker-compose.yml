# Needs a .env file with three secrets. docs/deployment.md has the command that writes it.
name: vouch

x-health: &health
  interval: 10s
  timeout: 10s
  start_period: 2m

x-service: &service
  restart: unless-stopped
  stop_grace_period: 30s
  logging:
    driver: local # rotates, so that logs cannot fill the disk

x-vouch: &vouch
  <<: *service
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env # any other VOUCH_ or AWS_ setting
      required: false
  environment:
    VOUCH_NEO4J_URI: bolt://neo4j:7687
    VOUCH_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it in .env}
    VOUCH_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
    VOUCH_SECRET: ${VOUCH_SECRET:?set it in .env}
    # The volume and the published port depend on these, so .env cannot change them.
    VOUCH_HOME: /var/lib/vouch
    VOUCH_HTTP_HOST: 0.0.0.0
    VOUCH_HTTP_PORT: "8000"
  volumes:
    - vouch:/var/lib/vouch
  tmpfs: /tmp
  depends_on:
    neo4j: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  server:
    <<: *vouch
    command: [vouch, serve]
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *health
      test: [CMD, vouch, health, server]

  worker:
    <<: *vouch
    command: [vouch, worker]
    scale: ${WORKERS:-1}
    healthcheck:
      <<: *health
      test: [CMD, vouch, health, worker]

  beat:
    <<: *vouch
    command: [vouch, beat]
    healthcheck:
      <<: *health
      test: [CMD, vouch, health, beat]

  neo4j:
    <<: *service
    image: neo4j:2026.10.2
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it in .env}
      NEO4J_server_http_enabled: "false"
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-1g}
      # Transaction logs hold erased people's data, and Vouch's backups do not need them.
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
    volumes:
      - neo4j:/data
      - neo4j-logs:/logs
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, ": </dev/tcp/localhost/7687"]

  # Its messages only wake workers. The jobs are in the graph, so it keeps nothing.
  redis:
    <<: *service
    image: redis:8
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    tmpfs: /data
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, ping]

volumes:
  neo4j:
  neo4j-logs:
  vouch:
