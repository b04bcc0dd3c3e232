import { parentPort, workerData } from 'node:worker_threads';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { parseMarkdown } from './parse.ts';
import type { ParserReply } from './parser-thread.ts';

function answer(): ParserReply {
  try {
    return { parsed: parseMarkdown(workerData.markdown, workerData.softBreak) };
  } catch (error) {
    if (error instanceof BerthError) return { code: error.code, message: error.message };
    throw error;
  }
}

parentPort?.postMessage(answer());
