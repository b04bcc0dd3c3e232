import type { OperationSet } from './operation.ts';

export const lspOperations = {} satisfies OperationSet;
