#!/bin/bash
# Makes the guests' Debian system in the folder given, unless it is there.
set -euo pipefail
mkdir -p "$1" && cd "$1"

node_packages=linux-image-cloud-amd64,containerd,crun,catatonit,containernetworking-plugins,nftables,iproute2,kmod,socat
packages=$node_packages,procps,git,curl,ca-certificates,openssl,libatomic1,chromium
[ "$(cat packages 2>/dev/null)" = "$packages" ] && exit
rm -rf system
mmdebstrap --variant=apt --include="$packages" --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' trixie system
echo "$packages" >packages
