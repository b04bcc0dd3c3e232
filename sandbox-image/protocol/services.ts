import { z } from 'zod';
import type { OperationSet } from './operation.ts';
import { portNumber } from './ports.ts';

export const MAX_SERVICES = 20;
/** The longest that `services.watch` waits for a change. */
export const WATCH_MS = 10 * 60_000;

const definition = z.object({
  /** The id of its process, which stays the same in every run. */
  id: z.string(),
  command: z.string(),
  name: z.string().optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  tty: z.boolean().optional(),
  cols: z.number().optional(),
  rows: z.number().optional(),
  /** A run is ready once it has printed this and listens on this port. */
  pattern: z.string().optional(),
  port: portNumber.optional(),
});
export type ServiceDefinition = z.output<typeof definition>;

const status = z.object({
  id: z.string().max(100),
  /** `unproven` has neither run for long nor ended often. A `stopped` one stays so until its workspace starts again. */
  health: z.enum(['unproven', 'steady', 'failing', 'stopped']),
  /** How its latest run ended. */
  ending: z.string().max(100).optional(),
});
export type ServiceStatus = z.output<typeof status>;

export const serviceOperations = {
  /**
   * Keeps exactly these running, and waits up to `waitMs` until they are ready. They start in order, each once the one
   * before it is ready. A process that already runs under one of the ids is taken over.
   */
  'services.set': { input: z.object({ services: z.array(definition), waitMs: z.number() }), output: z.object({}) },
  /** Stops them all until the next `services.set`. */
  'services.suspend': { input: z.object({}), output: z.object({}) },
  /** Answers once the version is another than `after`. */
  'services.watch': {
    input: z.object({ after: z.number().optional() }),
    // A workspace can have as many again from its configuration.
    output: z.object({ version: z.number(), services: z.array(status).max(2 * MAX_SERVICES) }),
  },
} satisfies OperationSet;
