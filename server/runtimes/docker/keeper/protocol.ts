import { z } from 'zod';
import { RUNTIME_FOLDER } from '../../folders/layout.ts';

/**
 * All that the server can ask of the keeper: `POST /<operation>?<input as JSON>`, over a Unix socket. No input holds a
 * path, a mount, a command or an option of the engine's.
 */

/** One name in a folder, and no hidden one. */
const name = z.string().regex(/^\w[\w.-]{0,99}$/);
const part = z
  .string()
  .regex(/^(?!\.\.?$)[^/\0]{1,255}$/)
  .refine((each) => each !== RUNTIME_FOLDER);
/** `hasDir` asks for the folder that the operator's files give to this id. */
const storage = z.strictObject({ id: name, hasDir: z.boolean() });
const spec = storage.extend({
  network: z.enum(['full', 'loopback']),
  image: z.string().max(500).optional(),
  root: z.boolean().optional(),
  // To the engine, zero means no limit.
  limits: z.strictObject({ memoryMb: z.int().min(1), cpus: z.number().min(0.01), pids: z.int().min(1) }),
});
const nothing = z.strictObject({});

export type StorageRequest = z.output<typeof storage>;
export type SpecRequest = z.output<typeof spec>;

export const INPUTS = {
  start: spec,
  /** Answered with an upgrade to the daemon's byte stream. */
  connect: spec,
  stop: z.strictObject({ id: name }),
  running: nothing,
  usage: nothing,
  check: z.strictObject({ name }),
  uninstall: nothing,
  list: nothing,
  measure: storage,
  copy: z.strictObject({ from: storage, to: name, withoutInHome: z.array(z.string().max(200)).max(200).optional() }),
  /** The reply's body is the archive, and its result follows in `RESULT_TRAILER`. */
  export: storage.extend({ part }),
  'import-begin': nothing,
  /** The request's body is the archive. */
  'import-add': z.strictObject({ id: name, part }),
  'import-commit': z.strictObject({ keepAs: name }),
  'import-discard': nothing,
  remove: z.strictObject({ id: name }),
  'remove-all': nothing,
};
export type Operation = keyof typeof INPUTS;
export type InputOf<Name extends Operation> = z.output<(typeof INPUTS)[Name]>;

/** Sent with every request. `berth-process` is random, and tells the keeper when to read the settings anew. */
export const callerHeaders = z.object({
  'berth-installation': z.string().regex(/^[a-z0-9]{1,32}$/),
  'berth-process': z.string().regex(/^[a-z0-9]{1,32}$/),
});
export type CallerHeaders = z.output<typeof callerHeaders>;

/** An `Outcome` as base64 of its JSON. */
export const RESULT_TRAILER = 'berth-result';
export const LINK_PROTOCOL = 'berth-link';

export interface Outcome<Result = unknown> {
  result?: Result;
  /** With a code it is a `BerthError`, and without one an `OperatorError`. */
  error?: { code?: string; message: string };
  enforcesLimits?: boolean;
}
