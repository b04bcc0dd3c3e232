import { z } from 'zod';
import { RESULT_CHARACTERS } from './limits.ts';
import type { OperationSet } from './operation.ts';

export const portNumber = z.number().int().min(1).max(65_535);

const listeningPort = z.object({
  port: portNumber,
  /** What the socket is bound to, such as `127.0.0.1` or `::`. */
  address: z.string().max(50),
  pid: z.number(),
  program: z.string().max(100),
  /** The listener's working folder: relative inside the workspace, absolute outside it. */
  cwd: z.string().max(4096),
  /** The command that the listener descends from. Null if Berth did not start it. */
  processId: z.string().max(40).nullable(),
});
export type ListeningPort = z.output<typeof listeningPort>;

export const PROBE_MODES = ['text', 'html', 'raw'] as const;

const probeReply = z.object({
  status: z.number(),
  headers: z.record(z.string().max(RESULT_CHARACTERS), z.string().max(RESULT_CHARACTERS)),
  body: z.string().max(RESULT_CHARACTERS),
  /** How much of the body was read. */
  bytes: z.number(),
  truncated: z.boolean(),
  note: z.string().max(2000).optional(),
});
export type ProbeReply = z.output<typeof probeReply>;

export const portOperations = {
  /** The TCP ports that the workspace's own processes listen on, in ascending order. */
  'ports.list': { input: z.object({}), output: z.object({ ports: z.array(listeningPort) }) },
  /** A port that is not open is `E_NOT_FOUND`, with a message that lists those that are. */
  'ports.find': { input: z.object({ port: portNumber }), output: listeningPort },
  'ports.request': {
    input: z.object({
      port: portNumber,
      method: z.string(),
      path: z.string(),
      headers: z.record(z.string(), z.string()),
      body: z.string().optional(),
      mode: z.enum(PROBE_MODES),
    }),
    output: probeReply,
  },
  /** Whether any of these paths, with symlinks followed, lies outside the project of the app on a port. */
  'ports.leavesProject': {
    input: z.object({ port: portNumber, paths: z.array(z.string()), onlyIfPresent: z.boolean() }),
    output: z.object({ leaves: z.boolean() }),
  },
  /** Cuts a connection of `ports.dial`, if it is still open. */
  'ports.hangUp': { input: z.object({ connection: z.uuid() }), output: z.object({}) },
} satisfies OperationSet;

export const portStreams = {
  /** A TCP connection to a port of `ports.list`. Any other port is `E_NOT_FOUND`. Each direction ends by itself. */
  'ports.dial': { input: z.object({ port: portNumber }), output: listeningPort.extend({ connection: z.uuid() }) },
} satisfies OperationSet;
