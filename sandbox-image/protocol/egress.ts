import type { OperationSet } from './operation.ts';

export const egressOperations = {} satisfies OperationSet;

export const egressStreams = {} satisfies OperationSet;
