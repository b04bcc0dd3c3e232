import type { OperationSet } from './operation.ts';

export const searchOperations = {} satisfies OperationSet;
