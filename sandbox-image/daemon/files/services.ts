import type { fileOperations } from '../../protocol/files.ts';
import type { InputOf, OutputOf } from '../../protocol/operation.ts';
import type { WorkspacePaths } from '../paths.ts';
import type { Trash } from './trash.ts';
import type { FileWriter } from './writing/writer.ts';

type Operations = typeof fileOperations;
export type FileInput<Name extends keyof Operations> = InputOf<Operations[Name]>;
export type FileOutput<Name extends keyof Operations> = OutputOf<Operations[Name]>;

/** What each file operation is given. */
export interface FileServices {
  paths: WorkspacePaths;
  writer: FileWriter;
  trash: Trash;
  bundleDir: string;
}
