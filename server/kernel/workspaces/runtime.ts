import type { Duplex } from 'node:stream';

/** Everything that a sandbox is built from. */
export interface SandboxSpec {
  /** Stable for the workspace's life, and safe in a file or container name. */
  id: string;
  /** Folders as the server sees them, which appear at the places that `SANDBOX` names. They exist. */
  folders: { files: string; home: string; state: string };
  /** A folder of the server's that the sandbox never sees, for the runtime's own records. It exists. */
  runtimeDir: string;
  /** `full` is a real interface. With `loopback` the link is the only way in or out. */
  network: 'full' | 'loopback';
  /** Absent: the runtime's default. A runtime without images ignores it. */
  image?: string;
  limits: { memoryMb: number; cpus: number; pids: number };
}

export interface RuntimeDescription {
  name: 'local' | 'docker';
  isolation: 'container' | 'bubblewrap' | 'none';
  enforcesLimits: boolean;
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

/** Runs sandboxes, and knows nothing of what is said to them. A failure is a `BerthError` that holds no path of the host. */
export interface Runtime {
  readonly description: RuntimeDescription;
  /** Starts the sandbox unless it runs. One that runs with other folders, network or limits is replaced at once. */
  start(spec: SandboxSpec): Promise<Sandbox>;
  /** A byte stream to the daemon of a started sandbox. */
  connect(spec: SandboxSpec): Promise<Duplex>;
  /** Ends every process in the sandbox and frees what the runtime holds for it. Files stay. Safe to repeat. */
  stop(spec: Pick<SandboxSpec, 'id' | 'runtimeDir'>): Promise<void>;
  /** The ids of this installation's sandboxes that run now. */
  running(): Promise<string[]>;
  /** What each running sandbox uses now, by its id. */
  usage?(): Promise<Map<string, SandboxUsage>>;
  /**
   * Runs a program of the server's choosing (`du`, `rm`, `tar`) over workspace folders, in a throwaway sandbox with no
   * network, so that the server itself opens no path in them.
   */
  runJob(job: SandboxJob): Promise<SandboxJobResult>;
}

export interface SandboxJob {
  /** Each folder appears in the job's working directory under its key. */
  folders: Record<string, string>;
  writable: boolean;
  command: string[];
  stdin?: NodeJS.ReadableStream;
  /** Receives the output, and is not ended. Without it the result holds the first 64 KB. */
  stdout?: NodeJS.WritableStream;
  signal?: AbortSignal;
}

export interface SandboxJobResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}
