import type { OperationSet } from './operation.ts';

export const fileOperations = {} satisfies OperationSet;
