#!/bin/bash
# Process 1 of the guest: a network, a Docker engine, and nothing else.
export PATH=/usr/sbin:/usr/bin
address=10.0.2.15
# From the kernel's command line.
: "${mode:?}" "${published_port:?}"

mount -t cgroup2 none /sys/fs/cgroup
mount --mkdir -t tmpfs none /dev/shm
# From a writable place runc starts as a fresh copy of itself, which QEMU must translate again.
mount --bind -o ro "$(command -v runc)" "$(command -v runc)"
modprobe -a virtio_net overlay br_netfilter veth
echo '127.0.0.1 localhost' >/etc/hosts
echo 'nameserver 10.0.2.3' >/etc/resolv.conf
ip link set lo up
ip link set eth0 up
ip address add $address/24 dev eth0
ip route add default via 10.0.2.2

if [ "$mode" = rootless ]; then
  modprobe -a tun nf_tables
  chmod 666 /dev/net/tun
  sysctl -q net.ipv4.ip_unprivileged_port_start=0
  useradd --uid 4321 --create-home --user-group rootless
  install -d -o rootless -g rootless -m 700 /run/user/4321
  ln -s /run/user/4321/docker.sock /run/docker.sock
  # The images' files get the owners that this user's engine would have given them.
  mount --mkdir -o 'X-mount.idmap=b:0:4321:1 b:1:100000:65536' /dev/vdb /home/rootless/engine
  export HOME=/home/rootless XDG_RUNTIME_DIR=/run/user/4321
  engine=(setpriv --reuid rootless --regid rootless --init-groups)
  engine+=(sh /usr/share/docker.io/contrib/dockerd-rootless.sh --data-root /home/rootless/engine)
else
  mount --mkdir /dev/vdb /var/lib/docker
  containerd --log-level warn &
  until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
  engine=(dockerd --containerd /run/containerd/containerd.sock)
fi

# QEMU forwards to the guest's interface, and Compose publishes on its loopback.
socat -lf /dev/null -t 86400 TCP-LISTEN:2375,bind=$address,fork,reuseaddr,nodelay UNIX-CONNECT:/run/docker.sock &
socat -lf /dev/null -t 86400 "TCP-LISTEN:$published_port,bind=$address,fork,reuseaddr,nodelay" "TCP:127.0.0.1:$published_port,nodelay" &

# On a busy machine the engine can give up waiting for containerd.
for _ in 1 2 3 4; do "${engine[@]}" --storage-driver overlay2 --log-level warn; done
