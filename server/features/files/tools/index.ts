import { applyPatch } from './apply-patch.ts';
import { createDirectory, deletePath, movePath } from './arrange.ts';
import { editTextFile } from './edit-text-file.ts';
import { listFiles } from './list-files.ts';
import { readBytes, readMediaFile } from './read-binary.ts';
import { readDocument } from './read-document.ts';
import { readTextFile } from './read-text-file.ts';
import { writeTextFile } from './write-text-file.ts';

export const fileTools = [
  listFiles,
  readTextFile,
  readBytes,
  readMediaFile,
  readDocument,
  writeTextFile,
  editTextFile,
  applyPatch,
  createDirectory,
  movePath,
  deletePath,
];
