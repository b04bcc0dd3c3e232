# `docker compose up` serves Berth on this machine alone. docs/start/deploying.md has the four ways to go public, which
# COMPOSE_PROFILES in `.env` chooses between. Put your own changes in compose.override.yaml.

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-node-image: &node-image ${NODE_IMAGE:-node:26.10.0-trixie-slim}

x-berth: &berth
  <<: *service
  build:
    context: .
    args: { NODE_IMAGE: *node-image }
  init: true
  working_dir: /checkout
  # Under SELinux a confined container may not use your folders. Elsewhere `label=disable` changes nothing.
  security_opt: [no-new-privileges, label=disable]

x-caddy: &caddy
  <<: *service
  image: ${CADDY_IMAGE:-caddy:2.11.2-alpine}
  cap_drop: [ALL]
  # Reading a Caddyfile that only the operator may read takes the second.
  cap_add: [NET_BIND_SERVICE, DAC_READ_SEARCH]
  # `z` labels the file for SELinux, so that Caddy stays confined.
  volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro,z", "certificates:/data"]
  depends_on: [server]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8079/"]
    interval: 30s
    start_period: 30s

x-tunnel: &tunnel
  <<: *service
  image: ${CLOUDFLARED_IMAGE:-cloudflare/cloudflared:2026.8.2}
  cap_drop: [ALL]
  # A quick tunnel falls back to HTTP/2 only with `auto`, and by default only after nine failures of QUIC.
  command:
    [tunnel, --metrics, "0.0.0.0:2000", --protocol, auto, --max-edge-addr-retries, "1", --url, "http://caddy:8081"]
  depends_on: [caddy]
  healthcheck:
    test: [CMD, cloudflared, tunnel, --metrics, "127.0.0.1:2000", ready]
    interval: 30s
    start_period: 1m

services:
  server:
    <<: *berth
    env_file: [{ path: .env, required: false }]
    environment:
      BERTH_HOST: 0.0.0.0
      BERTH_PORT: ${BERTH_PORT:-8787}
      BERTH_RUNTIME: docker
      BERTH_DATA_DIR: /data
      BERTH_WORKSPACE_DIR: ${BERTH_WORKSPACE_DIR:+/workspace}
      BERTH_IMAGE: ${BERTH_IMAGE:-${COMPOSE_PROJECT_NAME}-sandbox}
      BERTH_INGRESS: ${COMPOSE_PROFILES:-}
      # The server publishes no port, so its only peers are the services in this file.
      BERTH_TRUSTED_PROXIES: private
      BERTH_KEEPER_SOCKET: /run/keeper/keeper.sock
    volumes:
      # The keeper goes by the settings in here, so the server may only read them.
      - .:/checkout:ro
      - ./backups:/checkout/backups
      - ${BERTH_DATA_DIR:-./data}:/data
      # The keeper mounts what is in these two. As mount points, the server cannot replace them either.
      - ${BERTH_DATA_DIR:-./data}/workspaces:/data/workspaces:ro
      - ${BERTH_DATA_DIR:-./data}/daemon:/data/daemon:ro
      - keeper:/run/keeper:ro
      # Holds the control socket, so that `docker compose run` reaches a running server too.
      - control:/run/berth
      # Mounted only so that the keeper can learn where it is on the host.
      - type: bind
        source: ${BERTH_WORKSPACE_DIR:-.}
        target: /workspace
        read_only: true
        bind: { create_host_path: false }
    depends_on:
      keeper: { condition: service_started }
      sandbox: { condition: service_completed_successfully }
    healthcheck:
      # Bash, since starting Node for each check would cost more than the idle server does.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/${BERTH_PORT:-8787} && printf 'GET /health HTTP/1.0\r\nHost:localhost\r\n\r\n' >&3 && grep -q '^HTTP/1.1 200' <&3
      interval: 30s
      start_period: 2m

  # Builds the workspaces' image and exits. The keeper starts the workspaces themselves.
  sandbox:
    build:
      context: sandbox-image
      args:
        NODE_IMAGE: *node-image
        MICROMAMBA_IMAGE: ${MICROMAMBA_IMAGE:-mambaorg/micromamba:2.8.1}
    # The snap's AppArmor profile ends the other services before they can say why, so this one says it.
    entrypoint:
      - sh
      - -c
      - |
        grep -qs /snap/docker/ /proc/self/mountinfo && grep -qs docker-default /proc/self/attr/current || exit 0
        echo 'Docker from a snap refuses the options that confine Berth (init and no-new-privileges).' >&2
        echo 'Replace it with Docker Engine: https://docs.docker.com/engine/install/' >&2
        exit 1
    network_mode: none

  # The only holder of the engine's socket. It runs the workspaces for the server, and removes their containers at
  # `docker compose down`. Keep its name: at an upgrade, the last keeper looks for its successor by it.
  keeper:
    <<: *berth
    command: [keeper]
    environment: { PROJECT: "${COMPOSE_PROJECT_NAME}", BERTH_KEEPER_SOCKET: /run/keeper/keeper.sock }
    volumes:
      - .:/checkout:ro
      - ${BERTH_DATA_DIR:-./data}:/data
      - keeper:/run/keeper
      - type: bind
        source: ${DOCKER_SOCKET:-/var/run/docker.sock}
        target: /var/run/docker.sock
    read_only: true
    network_mode: none
    stop_grace_period: 2m

  # `docker compose run --rm init` asks a few questions and writes `.env`.
  init:
    <<: *berth
    profiles: [init]
    image: ${COMPOSE_PROJECT_NAME}-server
    pull_policy: never
    entrypoint: [berth, init]
    volumes: [".:/checkout"]
    network_mode: none
    restart: "no"

  caddy:
    <<: *caddy
    environment: { SITES: private, BERTH_PORT: "${BERTH_PORT:-8787}" }
    ports: ["127.0.0.1:${BERTH_PORT:-8787}:8080"]

  caddy-public:
    <<: *caddy
    profiles: [domain]
    environment: { SITES: public, BERTH_PORT: "${BERTH_PORT:-8787}", CADDY_OPTIONS: "${CADDY_OPTIONS:-}" }
    ports: ["80:80", "443:443", "443:443/udp"]

  quick-tunnel:
    <<: *tunnel
    profiles: [quick-tunnel]

  # A quick tunnel has no subdomains, so previews get their own origin from a second one.
  preview-tunnel:
    <<: *tunnel
    profiles: [quick-tunnel]

  named-tunnel:
    <<: *tunnel
    profiles: [named-tunnel]
    command: [tunnel, --metrics, "0.0.0.0:2000", run, --url, "http://caddy:8081"]
    environment: { TUNNEL_TOKEN: "${TUNNEL_TOKEN:-}" }

volumes:
  certificates:
  control:
  keeper:
