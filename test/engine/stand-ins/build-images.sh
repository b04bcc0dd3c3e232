#!/bin/bash
# Builds the shipped Dockerfiles on the stand-in base, with no engine.
# Usage: build-images.sh <cache folder> <checkout>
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
build --tag localhost/berth-server .
