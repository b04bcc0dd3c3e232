import type { Reply } from '../../api/types.ts';

export type Job = Reply<'GET', '/api/workspaces/:workspace/jobs'>['jobs'][number];
export type Run = Job['runs'][number];
