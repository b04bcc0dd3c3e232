export { BerthError, type ErrorCode } from '../sandbox-image/protocol/errors.ts';
export { Berth, type BerthOptions, type Input, type Reply } from './berth.ts';
export type { Routes } from './routes.ts';
export type { ExecOptions, ExecResult, Workspace } from './workspace.ts';
