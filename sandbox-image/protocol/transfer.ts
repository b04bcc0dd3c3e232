import type { OperationSet } from './operation.ts';

export const transferOperations = {} satisfies OperationSet;

export const transferStreams = {} satisfies OperationSet;
