/** Later features take `repositories` and `gitReaders`, and listen to the events `git.pushed` and `git.pullRequest`. */
import type { RepositoryStatus } from '../../../sandbox-image/protocol/git.ts';
import type { Actor } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { PullRequestRecord } from './pull-requests/records.ts';
import type { RefUpdate } from './wire/push-request.ts';

interface GitEvent extends Actor {
  workspace: Workspace;
  /** Such as `https://github.com/team/app`. */
  repository: string;
}

declare module '../../kernel/events.ts' {
  interface EventMap {
    /** The forge accepted these refs. */
    'git.pushed': [GitEvent & { updates: RefUpdate[] }];
    'git.pullRequest': [GitEvent & { action: 'opened' | 'updated'; pullRequest: PullRequestRecord }];
  }
}

export interface Repositories {
  /** Wakes the workspace, and counts as using it. Empty if it holds no repository. */
  read(workspace: Workspace, signal?: AbortSignal): Promise<RepositoryStatus[]>;
  /** A sentence on what only this workspace has, if there is any. It never throws. */
  unpushedWork(workspace: Workspace): Promise<string | undefined>;
  /** Those that it opened or updated, latest first, as they were last seen. */
  pullRequestsOf(workspaceId: string): PullRequestRecord[];
}

export interface ReadingRequest {
  /** An owner's, as `owner/name`. */
  connection: string;
  url: string;
  /** Also the other repositories that the connection covers, for submodules and dependencies. */
  othersToo?: boolean;
}

export interface Reading {
  /** Variables that make git take the forge's SSH addresses to the broker. */
  env: Record<string, string>;
  end(): void;
}

export interface GitReaders {
  /** Throws unless an owner has this connection, and it reaches the repository. */
  check(connection: string, url: string): void;
  /** Lets every process of a workspace fetch until `end`. Call it before the workspace links. It throws as `check` does. */
  allow(workspaceId: string, request: ReadingRequest): Reading;
}
