import type { ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { AuditEvent } from '../../kernel/audit/entry.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';

/** Runs a download and logs it once, with how it ended. */
export async function logDownload<Result>(
  audit: AuditLog,
  entry: AuditEvent,
  response: ServerResponse,
  send: () => Promise<Result>,
): Promise<Result> {
  let sent = 0;
  let hasEnded = false;
  function end(outcome: string): void {
    if (hasEnded) return;
    hasEnded = true;
    if (outcome === 'ok' || sent === 0) audit.record({ ...entry, outcome });
    // One that gave bytes away is no refusal, and so is always logged.
    else audit.recordEnd({ ...entry, outcome, input: { ...(entry.input as object), brokeOffAfterBytes: sent } });
  }

  response.once('close', () => end('E_WORKSPACE_UNAVAILABLE'));
  response.once('pipe', (body: Readable) => {
    body.prependListener('end', () => end('ok'));
    // Bytes are counted, because a client that has all that was promised may hang up before the body's end.
    body.prependListener('data', (chunk: Buffer) => {
      sent += chunk.length;
      if (sent === Number(response.getHeader('content-length'))) end('ok');
    });
  });
  try {
    return await send();
  } catch (error) {
    end(errnoOf(error) ?? 'E_INTERNAL');
    throw error;
  }
}
