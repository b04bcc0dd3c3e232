import type { fileOperations } from '../../protocol/files.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import { createDirectory, deletePath, movePath } from './arrange.ts';
import { editText } from './edit.ts';
import { listFiles } from './list.ts';
import { applyPatch } from './patch.ts';
import { readBytes, readImage } from './read-binary.ts';
import { readText } from './read-text.ts';
import type { FileServices } from './services.ts';
import { Trash } from './trash.ts';
import { writeText } from './write.ts';

export function fileHandlers({ paths, writer, stateDir, bundleDir }: DaemonContext): Handlers<typeof fileOperations> {
  const services: FileServices = {
    paths,
    writer,
    trash: new Trash(stateDir),
    bundleDir,
  };
  return {
    'files.list': (input, request) => listFiles(services, input, request),
    'files.readText': (input, request) => readText(services, input, request),
    'files.readBytes': (input) => readBytes(services, input),
    'files.readImage': (input, request) => readImage(services, input, request),
    'files.write': (input) => writeText(services, input),
    'files.edit': (input) => editText(services, input),
    'files.patch': (input) => applyPatch(services, input),
    'files.createDirectory': (input) => createDirectory(services, input),
    'files.move': (input) => movePath(services, input),
    'files.delete': (input) => deletePath(services, input),
  };
}
