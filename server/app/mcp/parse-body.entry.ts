import { answerInThread } from '../../lib/thread-work.ts';
import { parseBody } from './parse-body.ts';

answerInThread(parseBody);
