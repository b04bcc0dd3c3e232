import type { Duplex } from 'node:stream';
import type { Check } from '../../lib/check.ts';
import type { StorageRef, WorkspaceStorage } from './storage.ts';

/** Everything that a sandbox is built from. */
export interface SandboxSpec extends StorageRef {
  /** `full` is a real interface. With `loopback` the link is the only way in or out. */
  network: 'full' | 'loopback';
  /** Absent: the runtime's default. A runtime without images ignores it. */
  image?: string;
  /** Commands may use `sudo`. Never with `dir`, and only on a runtime that `grantsRoot`. */
  root?: boolean;
  limits: { memoryMb: number; cpus: number; pids: number };
}

export interface RuntimeDescription {
  /** For display only. Code asks for a capability instead. */
  name: 'local' | 'docker' | 'kubernetes';
  isolation: 'container' | 'bubblewrap' | 'none';
  enforcesLimits: boolean;
  /** Whether it honours `root`. Where it does not, the setting is refused. */
  grantsRoot?: boolean;
}

export interface Sandbox {
  /** It runs an earlier daemon or image, and is worth restarting once nothing runs in it. */
  outdated: boolean;
}

export interface SandboxUsage {
  memoryBytes: number;
  /** Processor time since the sandbox started. */
  cpuSeconds: number;
}

/**
 * Runs sandboxes and owns their storage, both by workspace id. It knows nothing of what is said to a sandbox. A sandbox's
 * failure is a `BerthError` that holds no path of the host.
 */
export interface Runtime {
  readonly description: RuntimeDescription;
  readonly storage: WorkspaceStorage;
  /** The names of the entries that the runtime keeps in the data folder. Backup and restore skip them. */
  readonly dataEntries: string[];
  /**
   * Starts the sandbox unless it runs, and creates its storage if there is none. One that runs with another `dir`,
   * network or limits is replaced at once.
   */
  start(spec: SandboxSpec): Promise<Sandbox>;
  /** A byte stream to the daemon of a started sandbox. */
  connect(spec: SandboxSpec): Promise<Duplex>;
  /** Ends every process in the sandbox and frees what the runtime holds for it. Files stay. Safe to repeat. */
  stop(id: string): Promise<void>;
  /** The ids of this installation's sandboxes that run now. */
  running(): Promise<string[]>;
  /** What each running sandbox uses now, by its id. */
  usage?(): Promise<Map<string, SandboxUsage>>;
  /** Why a sandbox was ended from outside, as by an eviction, if nobody has been told yet. */
  takeIncident?(id: string): string | undefined;
  /** The runtime's lines in `berth doctor`. */
  checks(): Check[];
  /**
   * Removes what the runtime installed, except storage. No sandbox may be running. `nextStep` tells the operator how to
   * remove the rest.
   */
  uninstall(): Promise<{ nextStep: string }>;
}
