#!/bin/bash
# Builds the shipped Dockerfiles on the stand-in base, with no engine.
# Usage: build-images.sh <cache folder> <checkout> [<checkout of the release>]
set -euo pipefail
cache=$1
cd "$2"
buildah() { command buildah --root "$cache/images" --runroot "$cache/images-run" "$@"; }

# With these mounted, a changed lockfile neither downloads everything nor compiles SQLite again.
mkdir -p "$cache"/{npm,ccache}
build() {
  buildah build --layers --isolation chroot --format docker --pull-never --build-arg NODE_IMAGE=localhost/stand-in-node \
    --volume "$cache/npm:/root/.npm" --volume "$cache/ccache:/root/.ccache" "$@"
}
build --build-arg MICROMAMBA_IMAGE=localhost/stand-in-micromamba --tag localhost/berth-sandbox sandbox-image
build --build-arg SANDBOX_IMAGE=localhost/berth-sandbox --tag localhost/stand-in-mirror test/engine/stand-ins/mirror
build --tag localhost/berth-server .
[ -z "${3:-}" ] || build --tag localhost/berth-released "$3"
