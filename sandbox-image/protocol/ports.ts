import { z } from 'zod';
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

export const portOperations = {
  /** The TCP ports that the workspace's own processes listen on, in ascending order. */
  'ports.list': { input: z.object({}), output: z.object({ ports: z.array(listeningPort) }) },
} satisfies OperationSet;

export const portStreams = {
  /** A TCP connection to a port of `ports.list`. Any other port is `E_NOT_FOUND`. Each direction ends by itself. */
  'ports.dial': { input: z.object({ port: portNumber }), output: listeningPort },
} satisfies OperationSet;
