#!/bin/sh
# `berth` in the server's container, as its entry point and under `docker compose exec`.
# It runs as whoever owns the checkout, so that every file it makes is the operator's.
set -eu
set -- node /app/dist/server/main.js "$@"

uid=$(stat -c %u .)
gid=$(stat -c %g .)
# Under a rootless engine the operator is root in here. A checkout can also belong to the real root.
if [ "$(id -u)" != 0 ] || [ "$uid" = 0 ]; then exec "$@"; fi

# The engine makes a missing data folder as root.
if [ -d "$BERTH_DATA_DIR" ] && [ "$(stat -c %u "$BERTH_DATA_DIR")" = 0 ] && [ -z "$(ls -A "$BERTH_DATA_DIR")" ]; then
  chown "$uid:$gid" "$BERTH_DATA_DIR"
fi
socket_group=$(stat -c %g /var/run/docker.sock 2>/dev/null || echo "$gid")
HOME=/tmp exec setpriv --reuid "$uid" --regid "$gid" --groups "$socket_group" --inh-caps -all "$@"
