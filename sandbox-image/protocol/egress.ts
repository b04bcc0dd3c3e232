import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const egressOperations = {
  /** Sets commands up for the proxy. It comes on every link before `egress.session`, and again at each change. */
  'egress.configure': {
    input: z.object({
      /** A workspace with a network of its own sends only the listed `host:port`s through the server. */
      proxied: z.union([z.literal('all'), z.array(z.string())]),
      /** Certificates to trust besides the system's, as PEM. */
      authorities: z.string(),
      /** The SHA-256 of the key with which the server answers for brokered hosts, which is how Chromium trusts it. */
      keyHash: z.string().optional(),
    }),
    output: z.object({}),
  },
} satisfies OperationSet;

export const egressStreams = {
  /**
   * Opens the workspace's proxy. The stream carries a second HTTP/2 session in which the daemon is the client, and may
   * only CONNECT. Any status but 200 comes with its reason in `STREAM_HEADER`.
   */
  'egress.session': { input: z.object({}), output: z.object({}) },
} satisfies OperationSet;
