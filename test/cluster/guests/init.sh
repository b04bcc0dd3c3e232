#!/bin/bash
# Process 1 of a guest: a network, containerd and a kubelet.
export PATH=/usr/sbin:/usr/bin
# From the kernel's command line.
: "${number:?}" "${node_name:?}" "${kubelet_port:?}" "${volumes:?}"
other=$((3 - number))

mount -t cgroup2 none /sys/fs/cgroup
mount --bind /berth/local /usr/local
# From a writable place crun starts as a fresh copy of itself, which QEMU must translate again.
mount --bind -o ro /usr/bin/crun /usr/bin/crun
mount --make-rshared /
modprobe -a virtio_net overlay veth
sysctl -q net.ipv4.ip_forward=1
echo '127.0.0.1 localhost' >/etc/hosts
echo 'nameserver 127.0.0.1' >/etc/resolv.conf
printf '%032d\n' "$number" >/etc/machine-id
for each in $(seq "$volumes"); do echo "/volumes/$each"; done | xargs mkdir -p

# eth0 leads to the API server alone, and eth1 to the other guest.
ip -batch - <<END
link set lo up
link set eth0 up
link set eth1 up
address add 10.0.2.15/24 dev eth0
address add 192.168.76.$number/24 dev eth1
route add default via 10.0.2.2
route add 10.244.$other.0/24 via 192.168.76.$other
END
nft -f - <<END
table ip node {
  chain out { type nat hook postrouting priority srcnat; oifname eth0 masquerade; }
  chain in { type filter hook input priority filter; iifname "veth*" ct state new drop; }
}
END

mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/pods.conflist <<END
{ "cniVersion": "1.0.0", "name": "pods", "plugins": [{ "type": "ptp",
  "ipam": { "type": "host-local", "subnet": "10.244.$number.0/24", "routes": [{ "dst": "0.0.0.0/0" }] } }] }
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:test"
disable_apparmor = true
stats_collect_period = 600
cni.bin_dir = "/usr/lib/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "/images/spec.json"
options.BinaryName = "/usr/bin/crun"
END
cat >/etc/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: $kubelet_port
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
makeIPTablesUtilChains: false
runtimeRequestTimeout: 10m
# The guest's clock falls behind while it works, and the control plane's does not.
nodeLeaseDurationSeconds: 8
END

# Rules for the network policies arrive here.
socat -lf /dev/null -t 60 TCP-LISTEN:7000,bind=10.0.2.15,fork,reuseaddr EXEC:'nft -f -',stderr &
containerd --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
for image in /images/*.tar; do ctr --namespace k8s.io --connect-timeout 5m image import "$image"; done
GOGC=400 /berth/kubelet --config /etc/kubelet.yaml --kubeconfig /berth/kubeconfig --hostname-override "$node_name" \
  --node-ip "192.168.76.$number" --housekeeping-interval 1m &
wait
