import type { OperationSet } from './operation.ts';

export const browserOperations = {} satisfies OperationSet;
