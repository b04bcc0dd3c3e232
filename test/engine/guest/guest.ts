import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../deploy/free-port.ts';
import { output } from '../programs.ts';
import { startQemu } from './qemu.ts';

const BOOT_TIMEOUT_MS = 10 * 60_000;

/** Boots a guest that runs a Docker engine. It is emulated, reaches nothing, keeps nothing, and is reached on loopback. */
export async function bootGuest(folder: string, mode: 'rootful' | 'rootless') {
  await output(['nice', '-n5', join(import.meta.dirname, 'make-disks.sh'), folder]);
  const [enginePort, publishedPort] = [await freePort(), await freePort()];
  const forwards = `hostfwd=tcp:127.0.0.1:${enginePort}-:2375,hostfwd=tcp:127.0.0.1:${publishedPort}-:${publishedPort}`;
  const consoleLog = join(folder, 'console.log');
  const qemu = startQemu({
    folder,
    consoleLog,
    memoryMb: 4096,
    codeCacheMb: 2048,
    kernelOptions: `mode=${mode} published_port=${publishedPort}`,
    devices: [
      ['-drive', 'file=root.img,format=raw,if=virtio,snapshot=on'],
      ['-drive', 'file=engine.img,format=raw,if=virtio,snapshot=on'],
      ['-nic', `user,model=virtio-net-pci,restrict=on,${forwards}`],
    ],
  });

  const answers = () =>
    fetch(`http://127.0.0.1:${enginePort}/_ping`, { signal: AbortSignal.timeout(3000) }).then(
      (reply) => reply.ok,
      () => false,
    );
  for (const deadline = Date.now() + BOOT_TIMEOUT_MS; !(await answers()); await sleep(3000)) {
    if (qemu.isUp() && Date.now() < deadline) continue;
    await qemu.kill();
    throw new Error(`The guest's engine did not start. Its console is in ${consoleLog}.`);
  }
  return { dockerHost: `tcp://127.0.0.1:${enginePort}`, publishedPort, stop: qemu.kill };
}
