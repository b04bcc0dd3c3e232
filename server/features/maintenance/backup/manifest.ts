import { createHash } from 'node:crypto';
import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { StoragePart } from '../../../kernel/workspaces/storage.ts';
import { OperatorError } from '../../../lib/operator-error.ts';

export const MANIFEST_FILE = 'manifest.json';
export const FORMAT = 1;

/** Folders whose content is stored piece by piece: `workspaces/<id>/<folder>` and `history/<database>`. */
export const PART_DEPTHS = new Map([
  ['workspaces', 3],
  ['history', 2],
]);

const isName = (name: string): boolean => !['', '.', '..'].includes(name) && !name.includes('\0');

/** No part can lie inside another, so nothing is ever written through a link that an archive held. */
function isPartPath(path: string): boolean {
  const names = path.split('/');
  return names.every(isName) && names.length === (PART_DEPTHS.get(names[0] ?? '') ?? 1);
}

const part = z.object({
  /** `data` belongs in the data folder, `folders` are workspaces outside it, `settings` are `.env` and the YAML file. */
  area: z.enum(['data', 'folders', 'settings']),
  path: z.string().refine(isPartPath),
  /** A folder is stored as a gzipped tar archive. */
  isFolder: z.boolean(),
  bytes: z.number(),
  sha256: z.string(),
});
export type Part = z.output<typeof part>;

const manifest = z.object({
  format: z.literal(FORMAT),
  version: z.string(),
  createdAt: z.string(),
  /** The number of migrations that the database has had. */
  schema: z.number(),
  parts: z
    .array(part)
    .refine((parts) => new Set(parts.map(({ area, path }) => `${area}/${path}`)).size === parts.length),
  /** Files that could not be read. */
  missed: z.array(z.string()),
});
export type Manifest = z.output<typeof manifest>;

export function pathOfStoragePart({ id, part }: StoragePart): string {
  return `workspaces/${id}/${part}`;
}

/** The part of a workspace's storage that a path in a backup names, if it names one. */
export function storagePartAt(path: string): StoragePart | undefined {
  const [root, id, part] = path.split('/');
  return root === 'workspaces' && id && part ? { id, part } : undefined;
}

export function storedAt(backup: string, { area, path, isFolder }: Pick<Part, 'area' | 'path' | 'isFolder'>): string {
  return join(backup, area, isFolder ? `${path}.tar.gz` : path);
}

export async function digestOf(file: string): Promise<Pick<Part, 'bytes' | 'sha256'>> {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of createReadStream(file)) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { bytes, sha256: hash.digest('hex') };
}

export function readManifest(backup: string): Manifest {
  try {
    return manifest.parse(JSON.parse(readFileSync(join(backup, MANIFEST_FILE), 'utf8')));
  } catch {
    throw new OperatorError(
      `${backup} has no ${MANIFEST_FILE} that this version can read. Name a folder that \`berth backup\` finished.`,
    );
  }
}
