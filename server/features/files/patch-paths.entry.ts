import { patchPaths } from '../../../sandbox-image/protocol/patch/parse.ts';
import { answerInThread } from '../../lib/thread-work.ts';

answerInThread(patchPaths);
