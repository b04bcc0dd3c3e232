import { readlinkSync } from 'node:fs';
import { SocketAddress } from 'node:net';
import type { ListeningPort } from '../../protocol/ports.ts';
import type { WorkspacePaths } from '../paths.ts';
import { listFolder, readProcFile, type SystemProcess } from '../processes/tree.ts';

const LISTENING_ROW = /^ *\d+: ([0-9A-F]+):([0-9A-F]{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm;

interface HeldSocket {
  holder: SystemProcess;
  /** The holder's descriptor in /proc, and what that links to. */
  path: string;
  link: string;
}

interface Listener extends HeldSocket {
  port: number;
  address: string;
}

/**
 * Finds listening TCP sockets from the processes that hold them. The network may be the host's, so a socket that no
 * process of the workspace holds is none of its business.
 */
export class Listeners {
  private lastFound = new Map<number, Listener>();

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly scan: () => SystemProcess[],
  ) {}

  /** Without the daemon's own proxy, which a preview must never lead to. */
  list(): ListeningPort[] {
    this.lastFound = listenersAmong(this.scan().filter(({ pid }) => pid !== process.pid));
    return [...this.lastFound.values()].sort((a, b) => a.port - b.port).map((listener) => this.describe(listener));
  }

  portsOf(processId: string): number[] {
    return [...listenersAmong(this.scan().filter(({ owner }) => owner === processId)).keys()].sort((a, b) => a - b);
  }

  /** A page load dials many times, so a socket that is still held is not searched for again. */
  find(port: number): ListeningPort | undefined {
    const known = this.lastFound.get(port);
    if (known && readLink(known.path) === known.link) return this.describe(known);
    return this.list().find((listener) => listener.port === port);
  }

  private describe({ port, address, holder: { pid, program, owner } }: Listener): ListeningPort {
    const cwd = this.paths.display(readLink(`/proc/${pid}/cwd`) || '/');
    return { port, address, pid, program, cwd, processId: owner ?? null };
  }
}

function listenersAmong(processes: SystemProcess[]): Map<number, Listener> {
  const held = socketsOf(processes);
  const found = new Map<number, Listener>();
  // The kernel walks all of its connections to write these tables.
  if (held.size === 0) return found;
  const rows = (readProcFile('net/tcp') + readProcFile('net/tcp6')).matchAll(LISTENING_ROW);
  for (const [, address = '', hexPort = '', inode] of rows) {
    const socket = held.get(`socket:[${inode}]`);
    const port = Number.parseInt(hexPort, 16);
    if (socket && !found.has(port)) found.set(port, { ...socket, port, address: addressOf(address) });
  }
  return found;
}

function socketsOf(processes: SystemProcess[]): Map<string, HeldSocket> {
  const held = new Map<string, HeldSocket>();
  for (const holder of processes) {
    for (const descriptor of listFolder(`/proc/${holder.pid}/fd`)) {
      const path = `/proc/${holder.pid}/fd/${descriptor}`;
      const link = readLink(path);
      if (link.startsWith('socket:') && !held.has(link)) held.set(link, { holder, path, link });
    }
  }
  return held;
}

/** /proc prints an address as 32-bit words in the machine's byte order, which is little-endian on x86 and Arm. */
function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  if (bytes.length === 4) return bytes.join('.');
  return new SocketAddress({ family: 'ipv6', address: bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:') }).address;
}

function readLink(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}
