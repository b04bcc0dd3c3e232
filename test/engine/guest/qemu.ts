import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';

interface Machine {
  /** Holds `kernel`, `initrd` and the disks. */
  folder: string;
  consoleLog: string;
  memoryMb: number;
  /** Room for translated code. */
  codeCacheMb: number;
  kernelOptions: string;
  /** QEMU's arguments for disks and networks. */
  devices: string[][];
}

/** With fixed addresses, QEMU translates a program once and not at each of its starts. */
const FASTER = 'norandmaps mitigations=off init_on_alloc=0 audit=0 cryptomgr.notests';
const BOOT = 'root=/dev/vda rw console=ttyS0 quiet panic=-1 net.ifnames=0 init=/guest-init';

/** Starts an emulated machine. */
export function startQemu({ folder, consoleLog, memoryMb, codeCacheMb, kernelOptions, devices }: Machine) {
  const log = openSync(consoleLog, 'w');
  const qemu = spawn(
    'setpriv',
    [
      // The guest ends with this process, however that ends.
      ['--pdeathsig=KILL', 'qemu-system-x86_64'],
      ['-accel', `tcg,thread=single,tb-size=${codeCacheMb}`, '-cpu', 'qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt'],
      // Its clock counts instructions, so time limits and periodic work are as on a slow machine, however busy this one is.
      ['-icount', 'shift=0,sleep=on'],
      // One processor: on a busy machine, two spend their time waiting for each other.
      [
        '-smp',
        '1',
        '-m',
        `${memoryMb}`,
        '-nodefaults',
        '-display',
        'none',
        '-no-reboot',
        '-serial',
        'file:/dev/stdout',
      ],
      ['-kernel', 'kernel', '-initrd', 'initrd', '-device', 'virtio-rng-pci'],
      ['-append', `${BOOT} ${FASTER} ${kernelOptions}`],
      ...devices,
    ].flat(),
    { cwd: folder, stdio: ['ignore', log, log], detached: true },
  );
  const exited = once(qemu, 'exit');
  return {
    isUp: () => qemu.exitCode === null && !qemu.signalCode,
    /** As a power cut would, and what it wrote is gone with it. */
    async kill() {
      qemu.kill('SIGKILL');
      await exited;
    },
  };
}
