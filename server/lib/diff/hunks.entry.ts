import { parentPort, workerData } from 'node:worker_threads';
import { replaceAllLines, searchHunks } from './hunks.ts';

const SEARCH_MS = 1000;

const [oldText, newText] = workerData as [string, string];
parentPort?.postMessage(searchHunks(oldText, newText, SEARCH_MS) ?? replaceAllLines(oldText, newText));
