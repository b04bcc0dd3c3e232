import type { Readable } from 'node:stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { holdsTooManyValues, MAX_JSON_VALUES } from '../../../sandbox-image/protocol/json.ts';
import { MAX_REPLY_BYTES } from '../../../sandbox-image/protocol/link.ts';

const MB = 2 ** 20;
const MAX_UNFINISHED_BYTES = 2 * MAX_REPLY_BYTES;

export function nonsense(what: string, cause?: unknown): BerthError {
  return new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    `The workspace answered with ${what}. Try again; if it goes on, the operator can restart the workspace.`,
    { cause },
  );
}

/** Collects the replies of one link. Each is bounded, and so is their sum, since hundreds can be arriving at once. */
export class ReplyBodies {
  private unfinishedBytes = 0;

  /** After `fail`, the caller destroys the stream. */
  read(stream: Readable, succeed: (json: string) => void, fail: (error: BerthError) => void): void {
    const chunks: Buffer[] = [];
    let size = 0;
    const release = (): void => {
      this.unfinishedBytes -= size;
      size = chunks.length = 0;
      stream.off('data', add).off('end', end).off('close', release);
    };
    const refuse = (error: BerthError): void => {
      release();
      fail(error);
    };
    const add = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      this.unfinishedBytes += chunk.length;
      if (size > MAX_REPLY_BYTES) refuse(nonsense(`more than ${MAX_REPLY_BYTES / MB} MB`));
      else if (this.unfinishedBytes > MAX_UNFINISHED_BYTES) refuse(crowded());
    };
    const end = (): void => {
      const json = Buffer.concat(chunks).toString();
      release();
      if (holdsTooManyValues(json)) fail(nonsense(`more than ${MAX_JSON_VALUES} values`));
      else succeed(json);
    };
    stream.on('data', add).on('end', end).on('close', release);
  }
}

function crowded(): BerthError {
  return new BerthError(
    'E_BUSY',
    `The workspace is sending over ${MAX_UNFINISHED_BYTES / MB} MB of replies at once, so this one was dropped. Make fewer calls at a time; check before repeating a change.`,
  );
}
