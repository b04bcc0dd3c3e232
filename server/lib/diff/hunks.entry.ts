import { answerInThread } from '../thread-work.ts';
import { replaceAllLines, searchHunks } from './hunks.ts';

const SEARCH_MS = 1000;

answerInThread(
  ([oldText, newText]: [string, string]) =>
    searchHunks(oldText, newText, SEARCH_MS) ?? replaceAllLines(oldText, newText),
);
