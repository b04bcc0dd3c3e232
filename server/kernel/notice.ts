import type { Workspace } from './workspaces/workspace.ts';

export const NOTICE_KINDS = ['approval', 'call', 'process', 'job', 'service', 'expiry', 'message', 'test'] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

/** Something that a person should hear of, though they are not watching. Its text is masked and cut when it is queued. */
export interface Notice {
  kind: NoticeKind;
  /** Who is told. Absent: the workspace's creator, or else the owner. */
  memberId?: string;
  workspace?: Workspace;
  /** One line, such as `Job nightly failed in reports`. */
  title: string;
  /** Shown as code, such as the end of a log. */
  detail?: string;
  /** Where to look or act. Absent: the workspace's page. */
  link?: string;
  /** A member gets one notice for each key, so that work which is repeated after a crash tells nobody twice. */
  key?: string;
}

declare module './events.ts' {
  interface EventMap {
    /** It is on disk when `emit` returns. */
    notice: [Notice];
    /** Something that whoever takes a workspace over should know, and that is no call. */
    'workspace.happened': [workspace: Workspace, happening: Happening];
  }
}

export interface Happening {
  kind: 'job' | 'service';
  /** One line, such as `nightly: exit code 1`. */
  summary: string;
  /** A failure shows in `list_workspaces` until something of the same kind and `subject` succeeds. */
  failed?: boolean;
  /** Such as the job's name. */
  subject?: string;
  /** The process that has its log. */
  processId?: string;
}
