import { BerthError, type ErrorCode } from '../../../../sandbox-image/protocol/errors.ts';
import { Mutex } from '../../../lib/mutex.ts';
import { inThread } from '../../../lib/thread.ts';
import type { Parsed } from './parse.ts';

export type ParserReply = { parsed: Parsed } | { code: ErrorCode; message: string };

/** Parses long texts in a thread, because that takes seconds, and one at a time, to bound memory. */
export class ParserThread {
  private readonly mutex = new Mutex();

  parse(markdown: string, softBreak: ' ' | '\n'): Promise<Parsed> {
    return this.mutex.run('parser', async () => {
      const reply = await inThread<ParserReply>('markdown-parser', { workerData: { markdown, softBreak } });
      if ('parsed' in reply) return reply.parsed;
      throw new BerthError(reply.code, reply.message);
    });
  }
}
