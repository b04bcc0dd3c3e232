#!/bin/bash
# Makes the guest's kernel and root disk in the folder given, and remakes only what is out of date.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
mkdir -p "$1" && cd "$1"

packages=linux-image-cloud-amd64,docker.io,docker-cli,iptables,iproute2,kmod,socat,procps,busybox,uidmap,rootlesskit,slirp4netns
if [ "$(cat packages 2>/dev/null)" != "$packages" ]; then
  rm -rf tree root.img
  mmdebstrap --variant=apt --include="$packages" --dpkgopt=force-unsafe-io trixie tree
  echo "$packages" >packages
fi

if [ ! -e root.img ] || ! cmp -s "$here/init.sh" tree/guest-init; then
  install -m 755 "$here/init.sh" tree/guest-init
  cp tree/boot/vmlinuz-* kernel
  cp tree/boot/initrd.img-* initrd
  mke2fs -q -F -t ext4 -d tree root.part 8G
  mv root.part root.img
fi
