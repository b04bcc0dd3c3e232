import {
  chmodSync,
  closeSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  linkSync,
  lstatSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeSync,
} from 'node:fs';

const COPY_BYTES = 1024 * 1024;

/** One file's part in a change. It is plain data, so that the journal can hold it. */
export interface Step {
  /** `overwrite` keeps the inode, for a file that a rename would part from its hard links or its owner. */
  kind: 'create' | 'replace' | 'overwrite' | 'append' | 'remove';
  path: string;
  /** Holds the new bytes. */
  staged: string;
  /** Holds the old file until the whole change has landed. */
  backup: string;
  oldSize: number;
  oldMode: number;
  mode?: number;
  /** Parent folders that had to be made, innermost first. */
  newFolders: string[];
}

/** Synchronous, so that no other call sees half a change. A lone rename needs no way back. */
export function commit(step: Step, alone: boolean): void {
  const { kind, path, staged, backup } = step;
  if (kind === 'remove') renameSync(path, backup);
  else if (kind === 'append') append(step);
  else if (kind === 'overwrite') {
    overwrite(staged, path);
    if (step.mode !== undefined) chmodSync(path, step.mode);
  } else {
    if (kind === 'replace' && !alone) keepAside(path, backup);
    renameSync(staged, path);
  }
}

/** Takes back a step that was committed wholly, in part or not at all. */
export function undo({ kind, path, staged, backup, oldSize, oldMode, mode }: Step): void {
  if (kind === 'append') takeBackAppend(staged, path, oldSize);
  else if (kind === 'create') {
    if (!existsSync(staged)) rmSync(path, { force: true });
  } else if (kind === 'overwrite') {
    overwrite(backup, path);
    if (mode !== undefined) chmodSync(path, oldMode);
  } else if (lstatSync(backup, { throwIfNoEntry: false })) renameSync(backup, path);
}

/** Removes what a step leaves behind. A folder that now holds a file stays. */
export function tidy({ staged, backup, newFolders }: Step): void {
  const removals = [
    ...[staged, backup].map((path) => () => rmSync(path, { force: true })),
    ...newFolders.map((folder) => () => rmdirSync(folder)),
  ];
  for (const remove of removals) {
    try {
      remove();
    } catch {
      // The change has already landed or been taken back.
    }
  }
}

function keepAside(path: string, backup: string): void {
  try {
    linkSync(path, backup);
  } catch {
    // Some file systems have no hard links. There the file is absent for a moment.
    renameSync(path, backup);
  }
}

/** A log's own program may have written since, so the file is cut only if all that follows is ours. */
function takeBackAppend(source: string, path: string, oldSize: number): void {
  const ours = readFileSync(source);
  const found = Buffer.alloc(ours.length + 1);
  withDescriptor(path, 'r+', (fd) => {
    const count = readSync(fd, found, 0, found.length, oldSize);
    if (count > 0 && found.subarray(0, count).equals(ours.subarray(0, count))) ftruncateSync(fd, oldSize);
  });
}

function append(step: Step): void {
  const bytes = readFileSync(step.staged);
  withDescriptor(step.path, 'a', (fd) => {
    step.oldSize = fstatSync(fd).size;
    for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done);
  });
}

/** The file grows first: a full disk then stops the write before any old byte is touched. */
function overwrite(source: string, path: string): void {
  withDescriptor(source, 'r', (from) =>
    withDescriptor(path, 'r+', (to) => {
      const { size } = fstatSync(from);
      const shared = Math.min(size, fstatSync(to).size);
      copyRange(from, to, shared, size);
      ftruncateSync(to, size);
      copyRange(from, to, 0, shared);
    }),
  );
}

function copyRange(from: number, to: number, start: number, end: number): void {
  const buffer = Buffer.allocUnsafe(Math.min(COPY_BYTES, end - start));
  for (let position = start; position < end; ) {
    const count = readSync(from, buffer, 0, Math.min(buffer.length, end - position), position);
    if (count === 0) throw new Error('A staged file was cut short by another program.');
    position += writeSync(to, buffer, 0, count, position);
  }
}

function withDescriptor(path: string, flags: string, use: (fd: number) => void): void {
  const fd = openSync(path, flags);
  try {
    use(fd);
  } finally {
    closeSync(fd);
  }
}
