import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { answerInThread } from '../../../lib/thread-work.ts';
import { parseMarkdown } from './parse.ts';
import type { ParserReply } from './parser-thread.ts';

answerInThread(({ markdown, softBreak }: { markdown: string; softBreak: ' ' | '\n' }): ParserReply => {
  try {
    return { parsed: parseMarkdown(markdown, softBreak) };
  } catch (error) {
    if (error instanceof BerthError) return { code: error.code, message: error.message };
    throw error;
  }
});
