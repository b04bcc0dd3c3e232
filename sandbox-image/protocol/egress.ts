import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const egressStreams = {
  /**
   * Opens the workspace's proxy. The stream carries a second HTTP/2 session in which the daemon is the client, and may
   * only CONNECT. Any status but 200 comes with its reason in `STREAM_HEADER`.
   */
  'egress.session': { input: z.object({}), output: z.object({}) },
} satisfies OperationSet;
