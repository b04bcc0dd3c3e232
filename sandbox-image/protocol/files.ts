import { z } from 'zod';
import type { OperationSet } from './operation.ts';

const path = z.string();
const count = z.number().int().nonnegative();
const sha256 = z.string().length(64);
const encoding = z.string().optional();
const ifSha256 = z.string().optional();

export const scaledImage = z.object({
  mimeType: z.enum(['image/png', 'image/jpeg', 'image/webp', 'image/gif']),
  base64: z.string(),
  width: count,
  height: count,
  originalWidth: count,
  originalHeight: count,
});
export type ScaledImage = z.output<typeof scaledImage>;

export const fileOperations = {
  'files.list': {
    input: z.object({ path, depth: count, includeHidden: z.boolean(), ignore: z.array(z.string()), offset: count }),
    output: z.object({
      path,
      entries: z.array(
        z.object({
          path,
          type: z.enum(['file', 'directory', 'symlink', 'other']),
          size: count,
          target: path.optional(),
          /** Why a folder within the depth was not looked into. */
          unopened: z.enum(['skipped', 'unreadable']).optional(),
        }),
      ),
      hiddenSkipped: count,
      ignoredSkipped: count,
      truncated: z.boolean(),
      nextOffset: count.optional(),
    }),
  },
  'files.readText': {
    input: z.object({
      path,
      startLine: count.optional(),
      startColumn: count.optional(),
      endLine: count.optional(),
      tail: count.optional(),
      encoding,
    }),
    // What is optional would take reading the whole file, and is left out for a very large one.
    output: z.object({
      path,
      text: z.string(),
      startLine: count.optional(),
      startColumn: count.optional(),
      endLine: count.optional(),
      totalLines: count.optional(),
      lineEnding: z.enum(['lf', 'crlf', 'mixed', 'none']),
      hasBOM: z.boolean(),
      hasTrailingNewline: z.boolean(),
      encoding: z.string(),
      size: count,
      sha256: sha256.optional(),
      truncated: z.boolean(),
      nextLine: count.optional(),
      nextColumn: count.optional(),
    }),
  },
  'files.readBytes': {
    input: z.object({ path, offset: count, length: count }),
    output: z.object({ path, base64: z.string(), offset: count, bytesRead: count, size: count }),
  },
  'files.readImage': {
    input: z.object({ path }),
    output: scaledImage.extend({ path, size: count }),
  },
  'files.write': {
    input: z.object({ path, content: z.string(), append: z.boolean(), ifSha256, encoding }),
    output: z.object({ path, bytesWritten: count, sha256: sha256.optional(), created: z.boolean() }),
  },
  'files.edit': {
    input: z.object({
      path,
      edits: z.array(z.object({ oldString: z.string(), newString: z.string(), occurrences: count })),
      dryRun: z.boolean(),
      ifSha256,
      encoding,
    }),
    output: z.object({ path, diff: z.string(), truncated: z.boolean(), replacements: count, sha256 }),
  },
  'files.patch': {
    input: z.object({ patch: z.string(), dryRun: z.boolean() }),
    output: z.object({
      files: z.array(
        z.object({
          path,
          action: z.enum(['added', 'updated', 'moved', 'deleted']),
          from: path.optional(),
          additions: count,
          deletions: count,
          trashPath: path.optional(),
        }),
      ),
      totalFiles: count,
      truncated: z.boolean(),
    }),
  },
  'files.createDirectory': {
    input: z.object({ path }),
    output: z.object({ path, created: z.boolean() }),
  },
  'files.move': {
    input: z.object({ from: path, to: path, overwrite: z.boolean() }),
    output: z.object({ from: path, to: path, replaced: z.boolean() }),
  },
  'files.delete': {
    input: z.object({ path, recursive: z.boolean(), permanent: z.boolean() }),
    output: z.object({ path, trashPath: path.optional() }),
  },
} satisfies OperationSet;
