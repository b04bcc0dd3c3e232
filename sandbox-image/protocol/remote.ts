import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGKILL', 'SIGUSR1', 'SIGUSR2'] as const;

const id = z.string().max(100);
const launch = { name: z.string(), env: z.record(z.string(), z.string()) };

export const exitFrame = z.object({
  exitCode: z.int().min(0).max(255).nullable(),
  signal: z.string().max(20).nullable(),
});

export const remoteOperations = {
  /** Signals the process group of a command that `remote.exec` runs. */
  'remote.signal': { input: z.object({ id, signal: z.enum(SIGNALS) }), output: z.object({}) },
  /** Cuts one of the streams below. A reset cannot, while it waits behind input that the program does not read. */
  'remote.hangUp': { input: z.object({ id }), output: z.object({}) },
} satisfies OperationSet;

/** On both, the server sends the program's input as it is, and the daemon sends the frames of `remote-frames.ts`. */
export const remoteStreams = {
  /** A command whose output is neither masked nor logged. It is stopped if the stream is cut. */
  'remote.exec': {
    input: z.object({ ...launch, command: z.string(), cwd: z.string().optional() }),
    output: z.object({ id }),
  },
  /** An SSH server for one connection, which lets in `publicKey` alone. */
  'remote.ssh': {
    input: z.object({ ...launch, hostKey: z.string(), hostCertificate: z.string(), publicKey: z.string() }),
    output: z.object({ id }),
  },
} satisfies OperationSet;
