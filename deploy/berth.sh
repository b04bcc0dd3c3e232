#!/bin/sh
# `berth` in the server's and the keeper's containers, as their entry point and under `docker compose exec`.
# It runs as whoever owns the checkout, so that every file it makes is the operator's.
set -eu
[ "${1:-}" != keeper ] || mkdir -p "$BERTH_DATA_DIR/workspaces" "$BERTH_DATA_DIR/daemon"
set -- node /app/dist/server/main.js "$@"

uid=$(stat -c %u .)
gid=$(stat -c %g .)
# Under a rootless engine the operator is root in here. A checkout can also belong to the real root.
if [ "$(id -u)" != 0 ] || [ "$uid" = 0 ]; then exec "$@"; fi

# The engine makes a missing folder as root, and in the data folder the two that the server mounts.
for folder in "$BERTH_DATA_DIR" "$BERTH_DATA_DIR/workspaces" "$BERTH_DATA_DIR/daemon" backups; do
  if [ -w "$folder" ] && [ "$(stat -c %u "$folder")" = 0 ] && [ -z "$(ls -A -I workspaces -I daemon "$folder")" ]; then
    chown -h "$uid:$gid" "$folder"
  fi
done
socket_group=$(stat -c %g /var/run/docker.sock 2>/dev/null || echo "$gid")
HOME=/tmp exec setpriv --reuid "$uid" --regid "$gid" --groups "$socket_group" --inh-caps -all "$@"
