import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { BerthError, type ErrorCode } from '../../../../sandbox-image/protocol/errors.ts';
import { Mutex } from '../../../lib/mutex.ts';
import type { Parsed } from './parse.ts';

export type ParserReply = { parsed: Parsed } | { code: ErrorCode; message: string };

/** Parses long texts in a thread, because that takes seconds, and one at a time, to bound memory. */
export class ParserThread {
  private readonly mutex = new Mutex();

  parse(markdown: string, softBreak: ' ' | '\n'): Promise<Parsed> {
    return this.mutex.run('parser', async () => {
      const script = createRequire(import.meta.url).resolve('#dist/server/markdown-parser.js');
      const worker = new Worker(script, { workerData: { markdown, softBreak } });
      const [reply] = (await once(worker, 'message')) as [ParserReply];
      if ('parsed' in reply) return reply.parsed;
      throw new BerthError(reply.code, reply.message);
    });
  }
}
