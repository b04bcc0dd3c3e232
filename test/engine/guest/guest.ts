import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../deploy/free-port.ts';
import { output } from '../programs.ts';

const BOOT_TIMEOUT_MS = 10 * 60_000;

/** Boots a guest that runs a Docker engine. It is emulated, reaches nothing, keeps nothing, and is reached on loopback. */
export async function bootGuest(folder: string, mode: 'rootful' | 'rootless') {
  await output(['nice', '-n5', join(import.meta.dirname, 'make-disks.sh'), folder]);
  const [enginePort, publishedPort] = [await freePort(), await freePort()];
  const forwards = `hostfwd=tcp:127.0.0.1:${enginePort}-:2375,hostfwd=tcp:127.0.0.1:${publishedPort}-:${publishedPort}`;
  // With fixed addresses, QEMU translates a program once and not at each of its starts.
  const faster = 'norandmaps mitigations=off init_on_alloc=0 audit=0 cryptomgr.notests';
  const kernelOptions = `root=/dev/vda rw console=ttyS0 quiet panic=-1 net.ifnames=0 ${faster}`;
  const consoleLog = join(folder, 'console.log');
  const log = openSync(consoleLog, 'w');
  const qemu = spawn(
    'setpriv',
    [
      // The guest ends with this process, however that ends.
      ['--pdeathsig=TERM', 'qemu-system-x86_64'],
      ['-accel', 'tcg,thread=single,tb-size=2048', '-cpu', 'qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt'],
      // Its clock counts instructions, so Berth's time limits hold as on a slow machine, however busy this one is.
      ['-icount', 'shift=0,sleep=on'],
      // One processor: on a busy machine, two spend their time waiting for each other.
      ['-smp', '1', '-m', '4096', '-nodefaults', '-display', 'none', '-no-reboot', '-serial', 'file:/dev/stdout'],
      ['-kernel', 'kernel', '-initrd', 'initrd', '-device', 'virtio-rng-pci'],
      ['-append', `${kernelOptions} init=/guest-init mode=${mode} published_port=${publishedPort}`],
      ['-drive', 'file=root.img,format=raw,if=virtio,snapshot=on'],
      ['-drive', 'file=engine.img,format=raw,if=virtio,snapshot=on'],
      ['-nic', `user,model=virtio-net-pci,restrict=on,${forwards}`],
    ].flat(),
    { cwd: folder, stdio: ['ignore', log, log], detached: true },
  );
  const exited = once(qemu, 'exit');

  async function stop() {
    qemu.kill();
    await exited;
  }

  const answers = () =>
    fetch(`http://127.0.0.1:${enginePort}/_ping`, { signal: AbortSignal.timeout(3000) }).then(
      (reply) => reply.ok,
      () => false,
    );
  for (const deadline = Date.now() + BOOT_TIMEOUT_MS; !(await answers()); await sleep(3000)) {
    if (qemu.exitCode === null && Date.now() < deadline) continue;
    qemu.kill();
    throw new Error(`The guest's engine did not start. Its console is in ${consoleLog}.`);
  }
  return { dockerHost: `tcp://127.0.0.1:${enginePort}`, publishedPort, stop };
}
