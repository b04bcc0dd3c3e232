import { BerthError } from '../errors.ts';
import type { FileEntry, LinkEntry } from './tree.ts';

/**
 * A frame is one byte for its kind, four for its length, and a body. The server sends a `request`.
 * - To a scan, the workspace answers with the chunks and pages that the server lacks, each after those that it names.
 * - After a restore's request come its steps, each `write` followed by its chunks.
 * The workspace's last frame is an `answer`.
 */
export const FRAME = { request: 1, answer: 2, chunk: 3, page: 4, step: 5, alive: 6 } as const;
const MAX_FRAME_BYTES = 8 * 1024 * 1024;
const HEADER_BYTES = 5;

export interface Frame {
  kind: number;
  body: Buffer;
}

export interface ScanRules {
  skipFolders: string[];
  /** Relative to the folder that is scanned. */
  skipPaths?: string[];
  maxFileBytes: number;
  /** Folders that mark themselves as caches are covered too. */
  whole?: boolean;
}

/**
 * `fresh` disregards what earlier scans are thought to have sent. An older scanner knows nothing of `inHome` and
 * `rules.whole`, and its answer to a scan lacks `knowsHome`.
 */
export type HistoryRequest =
  { action: 'scan'; rules: ScanRules; fresh: boolean; inHome?: boolean } | { action: 'restore' | 'restoreHome' };

/** `was` is what the undo checkpoint holds. Anything else found at the path is in no checkpoint, and stays. */
export type RestoreStep =
  | { do: 'enter'; path: string }
  | { do: 'leave'; path: string; mode?: number; remove?: boolean }
  | { do: 'write'; path: string; entry: FileEntry | LinkEntry; was?: FileEntry | LinkEntry }
  | { do: 'chmod'; path: string; mode: number }
  | { do: 'remove'; path: string; was: FileEntry | LinkEntry }
  | { do: 'finish' };

export const MAX_LISTED_PROBLEMS = 20;

export function encodeFrame(kind: number, body: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  frame[0] = kind;
  frame.writeUInt32BE(body.length, 1);
  frame.set(body, HEADER_BYTES);
  return frame;
}

export function messageFrame(kind: number, message: unknown): Buffer {
  return encodeFrame(kind, Buffer.from(JSON.stringify(message)));
}

/** Finds frames in bytes that may be split anywhere. It keeps the buffers that it is given. */
export class FrameReader {
  private pieces: Buffer[] = [];
  private size = 0;
  private needed = HEADER_BYTES;

  push(bytes: Buffer): Frame[] {
    this.pieces.push(bytes);
    this.size += bytes.length;
    if (this.size < this.needed) return [];
    let rest = this.pieces.length === 1 ? bytes : Buffer.concat(this.pieces);
    const frames: Frame[] = [];
    for (;;) {
      this.needed = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE(1));
      if (this.needed > HEADER_BYTES + MAX_FRAME_BYTES) throw malformed('an oversized frame');
      if (rest.length < this.needed) break;
      frames.push({ kind: rest[0] as number, body: rest.subarray(HEADER_BYTES, this.needed) });
      rest = rest.subarray(this.needed);
    }
    this.pieces = rest.length > 0 ? [rest] : [];
    this.size = rest.length;
    return frames;
  }
}

export function malformed(what: string): BerthError {
  return new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    `The workspace sent ${what} in place of its files. Try again; if it goes on, the operator can restart the workspace.`,
  );
}
