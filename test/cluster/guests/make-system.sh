#!/bin/bash
# Makes the guests' kernel, their system's disk and the stand-in images in the folder given, unless they are there.
set -euo pipefail
recipe=$(sha256sum <"$0")
mkdir -p "$1" && cd "$1"
[ "$(cat recipe 2>/dev/null)" = "$recipe" ] && exit

node_packages=linux-image-cloud-amd64,containerd,crun,catatonit,containernetworking-plugins,nftables,iproute2,kmod,socat
packages=$node_packages,procps,git,curl,ca-certificates,openssl,libatomic1,chromium,openssh-server,rsync
if [ "$(cat packages 2>/dev/null)" != "$packages" ]; then
  rm -rf system
  mmdebstrap --variant=apt --include="$packages" --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' trixie system
  echo "$packages" >packages
fi

# Packs the folder `image` as `ctr image import` reads it. Takes a name and the image's configuration.
pack() {
  tar -c -f layer.tar -C image .
  echo '{"architecture":"amd64","os":"linux","config":'"$2"',"rootfs":{"type":"layers",
    "diff_ids":["sha256:'"$(sha256sum <layer.tar | cut -d' ' -f1)"'"]}}' >config.json
  echo '[{"Config":"config.json","RepoTags":["localhost/'"$1"':test"],"Layers":["layer.tar"]}]' >manifest.json
  tar -c -f "system/images/$1.tar" --remove-files layer.tar config.json manifest.json
}

rm -rf image system/images && mkdir -p image system/{images,berth}
cp system/usr/bin/catatonit image/
pack pause '{"Entrypoint":["/catatonit","-P"]}'

# Unpacking real images under emulation would take an hour. These hold only /etc, and every container mounts the rest.
rm image/catatonit
cp -a system/{etc,bin,sbin,lib,lib64} image/
mkdir image/{usr,app} && mkdir -m 1777 image/tmp
path='"PATH=/usr/local/bin:/usr/bin"'
pack sandbox '{"Env":['"$path"',"LANG=C.UTF-8"]}'
pack server '{"Env":['"$path"',"NODE_ENV=production","BERTH_CONTROL_SOCKET=/run/berth/control.sock"],
  "Entrypoint":["berth"],"Cmd":["serve"]}'
chroot system ctr oci spec | node -e '
  const spec = JSON.parse(fs.readFileSync(0));
  const bind = (source, destination) => ({ source, destination, type: "bind", options: ["rbind", "ro"] });
  spec.mounts.push(bind("/usr", "/usr"), bind("/berth/app", "/app"));
  delete spec.process.rlimits;
  console.log(JSON.stringify(spec));' >system/images/spec.json

printf '#!/bin/sh\nmount -o ro /dev/vdb /berth && exec /berth/init.sh\n' | install -m 755 /dev/stdin system/guest-init
cp system/boot/vmlinuz-* kernel
cp system/boot/initrd.img-* initrd
mke2fs -q -F -t ext4 -O ^has_journal -d system system.img 16G
echo "$recipe" >recipe
