import { parentPort, workerData } from 'node:worker_threads';
import { parseBody } from './parse-body.ts';

parentPort?.postMessage(parseBody(workerData as Uint8Array));
