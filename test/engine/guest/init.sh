#!/bin/bash
# Process 1 of the guest: a network, a Docker engine, and nothing else.
export PATH=/usr/sbin:/usr/bin
address=10.0.2.15

mount -t cgroup2 none /sys/fs/cgroup
mkdir -p /dev/shm /var/lib/docker
mount -t tmpfs none /dev/shm
mount /dev/vdb /var/lib/docker
modprobe -a virtio_net overlay br_netfilter veth
echo '127.0.0.1 localhost' >/etc/hosts
echo 'nameserver 10.0.2.3' >/etc/resolv.conf
ip link set lo up
ip link set eth0 up
ip address add $address/24 dev eth0
ip route add default via 10.0.2.2

# Containers of a run that was cut short would start again with the engine.
rm -rf /var/lib/docker/{containers,network,volumes}
dockerd --host unix:///run/docker.sock --log-level warn &
engine=$!

# QEMU forwards to the guest's interface, and Compose publishes on its loopback.
socat -t 86400 TCP-LISTEN:2375,bind=$address,fork,reuseaddr,nodelay UNIX-CONNECT:/run/docker.sock &
socat -t 86400 "TCP-LISTEN:$published_port,bind=$address,fork,reuseaddr,nodelay" "TCP:127.0.0.1:$published_port,nodelay" &

# A line on the console, or its end, is the order to stop.
read -r _
kill $engine
wait $engine
sync
umount /var/lib/docker
busybox poweroff -f
