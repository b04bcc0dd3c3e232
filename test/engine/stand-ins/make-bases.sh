#!/bin/bash
# Makes stand-ins for the images that Berth builds on, from Debian's and conda-forge's packages.
# Usage: make-bases.sh <cache folder> <Node version>
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
cache=$1
node_version=$2
buildah() { command buildah --root "$cache/images" --runroot "$cache/images-run" "$@"; }

# Runs the function `name` on an empty folder and commits it as an image, unless the recipe is unchanged.
image() {
  local name=$1 from=$2 recipe tree=$cache/tree container
  recipe=$({ declare -f "$name"; echo "$@"; buildah images -q "$from" 2>/dev/null || true; } | sha256sum)
  shift 3
  [ "$(cat "$cache/$name.recipe" 2>/dev/null)" = "$recipe" ] && return
  rm -rf "$tree" && mkdir -p "$tree"
  "$name" "$tree"
  container=$(buildah from "$from")
  buildah copy -q "$container" "$tree" /
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@" "$container"
  buildah commit -q --rm --format docker "$container" "localhost/${name//_/-}"
  rm -rf "$tree"
  echo "$recipe" >"$cache/$name.recipe"
}

stand_in_node() {
  local tree=$1 conda=$1/opt/node
  mmdebstrap --quiet --variant=apt --include=ccache,libatomic1,passwd --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' trixie "$tree"
  micromamba create -q -y -p "$conda" --relocate-prefix /opt/node --always-copy -c conda-forge \
    "nodejs=$node_version" patchelf
  # The official Node is one file that can be copied anywhere. This one must be told where its libraries are.
  "$conda/bin/patchelf" --force-rpath --set-rpath /opt/node/lib --output "$tree/usr/local/bin/node" "$conda/bin/node"
  chmod 755 "$tree/usr/local/bin/node"
  mv "$conda/lib/node_modules" "$tree/usr/local/lib/"
  mv "$conda/include/node" "$tree/usr/local/include/"
  cp -r "$conda"/include/uv* "$tree/usr/local/include/node/"
  rm -rf "$conda"/{bin,include,share,conda-meta} "$conda"/lib/*.a
  ln -s ../lib/node_modules/npm/bin/npm-cli.js "$tree/usr/local/bin/npm"
  ln -s ../lib/node_modules/npm/bin/npx-cli.js "$tree/usr/local/bin/npx"
  echo node:x:1000:1000::/home/node:/bin/bash >>"$tree/etc/passwd"
  echo node:x:1000: >>"$tree/etc/group"
  # Builds trust the authorities that this machine trusts.
  cp /etc/ssl/certs/ca-certificates.crt "$conda/authorities.crt"
}

stand_in_caddy() {
  mmdebstrap --quiet --variant=extract --include=busybox-static,libc6 trixie "$1"
  # Some builds of Caddy are started by glibc's loader.
  ln -s usr/lib "$1/lib" && ln -s usr/lib64 "$1/lib64"
  mkdir -p "$1"/{etc/caddy,data,config,tmp}
  for applet in cat sh wget; do ln -s busybox "$1/usr/bin/$applet"; done
  cp "$(command -v caddy)" "$1/usr/bin/caddy"
}

stand_in_cloudflared() {
  install -D -m 755 "$here/../../deploy/cloudflared.mjs" "$1/opt/cloudflared.mjs"
  mkdir -p "$1/usr/local/bin"
  ln -s /opt/cloudflared.mjs "$1/usr/local/bin/cloudflared"
}

stand_in_micromamba() {
  install -D -m 755 "$(command -v micromamba)" "$1/bin/micromamba"
}

# After the base comes whatever else the image depends on, then its configuration.
image stand_in_node scratch "$node_version" --env NODE_EXTRA_CA_CERTS=/opt/node/authorities.crt \
  --env 'CC=ccache gcc' --env 'CXX=ccache g++'
image stand_in_micromamba scratch "$(micromamba --version)"
image stand_in_caddy scratch "$(caddy version)" --env XDG_DATA_HOME=/data --env XDG_CONFIG_HOME=/config \
  --cmd 'caddy run --config /etc/caddy/Caddyfile --adapter caddyfile'
image stand_in_cloudflared localhost/stand-in-node "$(sha256sum <"$here/../../deploy/cloudflared.mjs")" \
  --user 65532:65532 --entrypoint '["cloudflared", "--no-autoupdate"]'
