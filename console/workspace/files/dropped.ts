/** Something to upload, by its path below the folder that it goes into. */
export interface Item {
  path: string;
  /** Absent for an empty folder. */
  read?(): Promise<File>;
}

export function itemOf(file: File): Item {
  return { path: file.webkitRelativePath || file.name, read: async () => file };
}

/** A browser gives a folder's entries in batches, and an empty batch at the end. */
async function entriesOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return entries;
    entries.push(...batch);
  }
}

/** What cannot be read becomes an item that fails, so that it is reported and the rest goes on. */
async function itemsIn(entry: FileSystemEntry): Promise<Item[]> {
  const path = entry.fullPath.slice(1);
  if (entry.isFile)
    return [
      { path, read: () => new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)) },
    ];
  try {
    const inside = await entriesOf(entry as FileSystemDirectoryEntry);
    return inside.length === 0 ? [{ path }] : (await Promise.all(inside.map(itemsIn))).flat();
  } catch (error) {
    return [{ path, read: () => Promise.reject(error) }];
  }
}

/** The files and folders of a drop. Call it within the event, after which the browser empties `dropped`. */
export async function droppedItems(dropped: DataTransfer): Promise<Item[]> {
  const found = [...dropped.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    if (entry) return itemsIn(entry);
    // A file that is not on a disk, such as a picture from another page, has no entry.
    const file = item.getAsFile();
    return file ? [itemOf(file)] : [];
  });
  return (await Promise.all(found)).flat();
}
