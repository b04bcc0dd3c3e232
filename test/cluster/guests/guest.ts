import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort } from '../../deploy/free-port.ts';
import { startQemu } from '../../engine/guest/qemu.ts';
import { API_ADDRESS } from '../../kubernetes/control-plane.ts';

/** Folders on each node's disk, which the cluster gets as local volumes. */
export const VOLUMES_PER_NODE = 60;

export type Guest = Awaited<ReturnType<typeof bootGuest>>;

/**
 * Boots the node with this number, 1 or 2. It is emulated, keeps nothing, and reaches only the API server and, over
 * `wire`, a pair of UDP ports, the other node.
 */
export async function bootGuest(cache: string, number: number, apiPort: number, wire: number[]) {
  // The API server dials a kubelet by its node's name, so the name is an address on loopback.
  const name = `127.0.0.${number + 1}`;
  const [kubeletPort, rulesPort] = [await freePort(), await freePort()];
  const forwards = [
    `hostfwd=tcp:${name}:${kubeletPort}-:${kubeletPort}`,
    `hostfwd=tcp:127.0.0.1:${rulesPort}-:7000`,
    `guestfwd=tcp:${API_ADDRESS}:443-cmd:${join(import.meta.dirname, 'join.sh')} ${apiPort}`,
  ];
  const own = `number=${number} node_name=${name} kubelet_port=${kubeletPort} volumes=${VOLUMES_PER_NODE}`;
  const consoleLog = join(cache, `console-${number}.log`);
  const qemu = startQemu({
    folder: cache,
    consoleLog,
    memoryMb: 3072,
    codeCacheMb: 1536,
    kernelOptions: `transparent_hugepage=always ${own}`,
    devices: [
      ['-drive', 'file=system.img,format=raw,if=virtio,snapshot=on'],
      ['-drive', 'file=berth.img,format=raw,if=virtio,readonly=on'],
      ['-nic', `user,model=virtio-net-pci,restrict=on,${forwards.join()}`],
      ['-netdev', `socket,id=wire,localaddr=127.0.0.1:${wire[number - 1]},udp=127.0.0.1:${wire[2 - number]}`],
      ['-device', `virtio-net-pci,netdev=wire,mac=52:54:00:00:76:0${number}`],
    ],
  });
  return {
    ...qemu,
    name,
    consoleLog,
    /** Gives nftables a script, and rejects with its complaint. */
    async applyRules(script: string) {
      const socket = connect({ host: '127.0.0.1', port: rulesPort, signal: AbortSignal.timeout(300_000) });
      const answer = await text(socket.end(script));
      if (answer) throw new Error(answer);
    },
  };
}
