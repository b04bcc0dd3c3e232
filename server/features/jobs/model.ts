import type { Schedule } from './schedule.ts';

/** What a job does, and for whom. */
export interface Plan {
  /** The credential that saved it. */
  callerId: string;
  /** As people know that credential, which may have ended since. */
  savedBy: string;
  command: string;
  cwd?: string;
  timeoutMs: number;
  schedule?: Schedule;
  publish?: { path: string; pageId: string; pageTitle: string; connection?: string };
}

export interface Job {
  id: string;
  workspaceId: string;
  name: string;
  memberId: string;
  plan: Plan;
  nextAt: number | null;
  sealedKey: Buffer | null;
}

export const RUN_CAUSES = ['schedule', 'trigger', 'request'] as const;
export const RUN_STATUSES = ['queued', 'running', 'publishing', 'succeeded', 'failed', 'cancelled'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];
export const OPEN_STATUSES: RunStatus[] = ['queued', 'running', 'publishing'];

export interface Run {
  id: string;
  jobId: string;
  status: RunStatus;
  cause: (typeof RUN_CAUSES)[number];
  queuedAt: number;
  /** The Notion page that the trigger named. Anyone with the URL can name any. */
  fromPageId?: string;
  /** Names the event, for a sender that may deliver it again. */
  delivery?: string;
  /** As it was at the start, so that a job which is saved again does not change a run that is under way. */
  plan?: Plan;
  /** Of the file to publish, before the command. */
  fileVersion?: string;
  startedAt?: number;
  endedAt?: number;
  processId?: string;
  exitCode?: number | null;
  /** How it ended, in words. */
  outcome?: string;
  pageUrl?: string;
}

/** What it takes to save a job, and so to go on running it. */
export const RUNNING = { changes: true, group: 'processes' } as const;

export const ACCESS_ENDED =
  'The credential that saved this job has ended or may no longer run commands here. Save the job again to run it.';
