import type { OperationSet } from './operation.ts';

export const documentOperations = {} satisfies OperationSet;
