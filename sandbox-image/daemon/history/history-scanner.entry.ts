import { chmodSync, statSync } from 'node:fs';
import { FRAME, type HistoryRequest } from '../../protocol/history/frames.ts';
import { explainSystemError } from '../system-errors.ts';
import { type LastScan, loadLastScan, saveLastScan } from './cache.ts';
import { Channel } from './channel.ts';
import { Restore } from './restore.ts';
import { Scan } from './scan.ts';

/** Below this, saving the cache costs more than losing it would, and waits for the scanner's end. */
const CHANGES_WORTH_SAVING = 1000;
/** A cache of another version is not used. The first could hold the old content of a mapped file. */
const CACHE_VERSION = 2;

interface Cache {
  last: LastScan | undefined;
  unsavedChanges: number;
}

function serve(root: string, cacheFile: string, home: string): void {
  const channel = new Channel();
  /** By file. Each kind of scan has its own, so that one kind does not make the next read everything again. */
  const caches = new Map<string, Cache>();

  function answer(request: HistoryRequest): object {
    enter(isAboutHome(request) ? home : root);
    if (request.action !== 'scan') return new Restore(channel).run();
    const file = `${cacheFile}${request.inHome ? '-home' : ''}${request.rules.whole ? '-whole' : ''}`;
    const cache = caches.get(file) ?? { last: loadLastScan(file), unsavedChanges: 0 };
    caches.set(file, cache);
    const rules = JSON.stringify([CACHE_VERSION, request.rules]);
    const scan = new Scan(channel, request.rules);
    const result = scan.run(!request.fresh && cache.last?.rules === rules ? cache.last.root : undefined);
    cache.last = { rules, root: result.root };
    cache.unsavedChanges += scan.changes;
    return { root: result.hash, knowsHome: true };
  }

  function save(leastChanges: number): void {
    for (const [file, cache] of caches) {
      if (!cache.last || cache.unsavedChanges < leastChanges) continue;
      saveLastScan(file, cache.last);
      cache.unsavedChanges = 0;
    }
  }

  for (let frame = channel.receive(); frame; frame = channel.receive()) {
    const request: HistoryRequest = JSON.parse(frame.body.toString());
    let reply: object;
    try {
      reply = answer(request);
    } catch (error) {
      const { code, message } = explainSystemError(
        error,
        isAboutHome(request) ? 'The home folder' : "The workspace's folder",
      );
      reply = { error: { code, message } };
    }
    channel.send(FRAME.answer, Buffer.from(JSON.stringify(reply)));
    save(CHANGES_WORTH_SAVING);
  }
  save(1);
}

function isAboutHome(request: HistoryRequest): boolean {
  return request.action === 'scan' ? request.inHome === true : request.action === 'restoreHome';
}

/** No call works in a workspace whose own folder is closed, so that is put right for good. */
function enter(root: string): void {
  const { mode, uid } = statSync(root);
  if ((mode & 0o500) !== 0o500 && uid === process.geteuid?.()) chmodSync(root, mode | 0o700);
  process.chdir(root);
}

serve(process.argv[2] as string, process.argv[3] as string, process.argv[4] as string);
