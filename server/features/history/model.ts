import { z } from 'zod';
import { OMISSIONS } from '../../../sandbox-image/protocol/history/tree.ts';

const path = z.string().min(1).max(4096);

/** What the tools and the API both take. */
export const inputs = {
  checkpoint: z.string().trim().min(1).max(200),
  label: z.string().trim().max(200).optional(),
  path,
  paths: z.array(path).min(1).max(1000).optional(),
  stopProcesses: z.boolean().optional(),
  whole: z.boolean().optional(),
  home: z.boolean().optional(),
};

export const checkpointSchema = z.object({
  id: z.string(),
  label: z.string(),
  createdAt: z.string(),
  kind: z
    .enum(['manual', 'automatic', 'undo', 'origin'])
    .describe('`undo` was taken before a restore; `origin` is what a fork began with.'),
  author: z.string().optional(),
  files: z.number(),
  bytes: z.number(),
  changed: z.number().describe('Entries that differ from the checkpoint before.'),
  beforeMassDeletion: z.boolean(),
  home: z.boolean().describe('It covers the home folder. No count includes that.'),
  whole: z.boolean().describe('It covers dependencies, caches and large files too.'),
});

const omissionsSchema = z.object({
  count: z.number(),
  first: z.array(z.object({ path: z.string(), reason: z.enum(OMISSIONS) })),
});

export const createdSchema = checkpointSchema.extend({ leftOut: omissionsSchema, note: z.string().optional() });

const side = z.object({
  type: z.enum(['file', 'folder', 'link', 'omitted']),
  mode: z.string().optional(),
  size: z.number().optional(),
});

const changedFileSchema = z.object({
  path: z.string(),
  status: z.enum(['added', 'deleted', 'modified']),
  before: side.optional(),
  after: side.optional(),
});

export const changesSchema = z.object({
  from: checkpointSchema,
  total: z.number(),
  isCompared: z.boolean().describe('False if one of the two states leaves `path` out, so that its content is unknown.'),
  files: z.array(changedFileSchema),
  diff: z.string(),
  diffTruncated: z.boolean(),
  leftOut: omissionsSchema,
});

const holderSchema = z.object({
  pid: z.number(),
  program: z.string(),
  processId: z.string().nullable().describe('The command that it belongs to, as the process tools name it.'),
  paths: z.array(z.string()).describe('Some of the replaced files that it held.'),
  stopped: z.boolean(),
});

export const restoredSchema = z.object({
  id: z.string(),
  undoId: z.string(),
  written: z.number(),
  removed: z.number(),
  problemCount: z.number(),
  problems: z.array(z.string()),
  heldBy: z.array(holderSchema),
  restarted: z.array(z.string()).describe('The services that were stopped for it, and started again.'),
  home: z
    .enum(['restored', 'same', 'differs', 'unknown'])
    .describe('Unless it was `restored`, the home folder is left alone, and this says how it compares.'),
  note: z.string().optional(),
  leftOut: omissionsSchema,
});

export type Checkpoint = z.output<typeof checkpointSchema>;
export type Created = z.output<typeof createdSchema>;
export type Omissions = z.output<typeof omissionsSchema>;
export type ChangedFile = z.output<typeof changedFileSchema>;
export type Changes = z.output<typeof changesSchema>;
export type Holder = z.output<typeof holderSchema>;
export type Restored = z.output<typeof restoredSchema>;

/** The hashes of a checkpoint's trees, which only the server needs. One that is absent was not looked at. */
export interface Trees {
  /** The workspace's folder, less what checkpoints leave out. */
  files: string;
  /** The same with nothing left out. Then `home` is whole too. */
  whole?: string;
  home?: string;
}

export type StoredCheckpoint = Checkpoint & { trees: Trees };

export interface ScanKind {
  inHome?: boolean;
  whole?: boolean;
}

/** Of a workspace with nothing in it. An older daemon does not look at the home folder. */
export interface EmptyModes {
  mode: number;
  homeMode?: number;
}

/** What a restore makes of one tree. */
export interface Plan {
  now: string;
  target: string;
  paths: string[];
  spared?: string[];
}

export interface NewCheckpoint {
  kind: Checkpoint['kind'];
  label: string;
  author?: string;
  startsBurst?: boolean;
  /** For an `undo` checkpoint: the checkpoint that was about to be restored. */
  target?: string;
}

/** Paths that processes hold. A `stale` one was replaced or removed under its holder earlier. */
export interface HeldPaths {
  open: string[];
  stale: string[];
}

export interface ChangesQuery {
  path?: string;
  offset: number;
  limit: number;
  diffCharacters: number;
}
