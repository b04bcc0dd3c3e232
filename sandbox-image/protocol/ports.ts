import type { OperationSet } from './operation.ts';

export const portOperations = {} satisfies OperationSet;

export const portStreams = {} satisfies OperationSet;
