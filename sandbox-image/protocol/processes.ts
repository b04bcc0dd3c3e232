import type { OperationSet } from './operation.ts';

export const processOperations = {} satisfies OperationSet;

export const processStreams = {} satisfies OperationSet;
