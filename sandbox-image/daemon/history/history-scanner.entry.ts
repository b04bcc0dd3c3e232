import { chmodSync, statSync } from 'node:fs';
import { FRAME, type HistoryRequest } from '../../protocol/history/frames.ts';
import { explainSystemError } from '../system-errors.ts';
import { loadLastScan, saveLastScan } from './cache.ts';
import { Channel } from './channel.ts';
import { Restore } from './restore.ts';
import { Scan } from './scan.ts';

/** Below this, saving the cache costs more than losing it would, and waits for the scanner's end. */
const CHANGES_WORTH_SAVING = 1000;
/** A cache of another version is not used. The first could hold the old content of a mapped file. */
const CACHE_VERSION = 2;

function serve(root: string, cacheFile: string): void {
  const channel = new Channel();
  let last = loadLastScan(cacheFile);
  let unsavedChanges = 0;

  function answer(request: HistoryRequest): object {
    enter(root);
    if (request.action === 'restore') return new Restore(channel).run();
    const rules = JSON.stringify([CACHE_VERSION, request.rules]);
    const scan = new Scan(channel, request.rules);
    const result = scan.run(!request.fresh && last?.rules === rules ? last.root : undefined);
    last = { rules, root: result.root };
    unsavedChanges += scan.changes;
    return { root: result.hash };
  }

  function save(): void {
    if (last) saveLastScan(cacheFile, last);
    unsavedChanges = 0;
  }

  for (let frame = channel.receive(); frame; frame = channel.receive()) {
    let reply: object;
    try {
      reply = answer(JSON.parse(frame.body.toString()));
    } catch (error) {
      const { code, message } = explainSystemError(error, "The workspace's folder");
      reply = { error: { code, message } };
    }
    channel.send(FRAME.answer, Buffer.from(JSON.stringify(reply)));
    if (unsavedChanges >= CHANGES_WORTH_SAVING) save();
  }
  if (unsavedChanges > 0) save();
}

/** No call works in a workspace whose own folder is closed, so that is put right for good. */
function enter(root: string): void {
  const { mode, uid } = statSync(root);
  if ((mode & 0o500) !== 0o500 && uid === process.geteuid?.()) chmodSync(root, mode | 0o700);
  process.chdir(root);
}

serve(process.argv[2] as string, process.argv[3] as string);
