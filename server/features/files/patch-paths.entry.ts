import { parentPort, workerData } from 'node:worker_threads';
import { patchPaths } from '../../../sandbox-image/protocol/patch/parse.ts';

parentPort?.postMessage(patchPaths(workerData as string));
