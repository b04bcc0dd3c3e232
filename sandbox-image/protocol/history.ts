import type { OperationSet } from './operation.ts';

export const historyOperations = {} satisfies OperationSet;

export const historyStreams = {} satisfies OperationSet;
