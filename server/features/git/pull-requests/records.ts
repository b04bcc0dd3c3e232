import { z } from 'zod';
import type { Database } from '../../../kernel/store/database.ts';
import { pullRequest } from '../forges/forge.ts';

const MOST_LISTED = 20;

export const pullRequestRecord = pullRequest.extend({ seenAt: z.string() });
export type PullRequestRecord = z.output<typeof pullRequestRecord>;

/** The pull requests that workspaces opened or updated, as they were last seen. */
export class PullRequestRecords {
  constructor(private readonly database: Database) {}

  /** Latest first. */
  of(workspaceId: string): PullRequestRecord[] {
    return this.database
      .prepare<[string, number], string>(
        'SELECT record FROM git_pull_requests WHERE workspace_id = ? ORDER BY rowid DESC LIMIT ?',
      )
      .pluck()
      .all(workspaceId, MOST_LISTED)
      .map((record) => JSON.parse(record));
  }

  add(workspaceId: string, request: z.output<typeof pullRequest>): PullRequestRecord {
    const record = recordOf(request);
    this.database
      .prepare('INSERT OR REPLACE INTO git_pull_requests VALUES (?, ?, ?)')
      .run(workspaceId, record.url, JSON.stringify(record));
    return record;
  }

  /** Brings a request up to date wherever it is already stored. */
  refresh(request: z.output<typeof pullRequest>): void {
    this.database
      .prepare('UPDATE git_pull_requests SET record = ? WHERE url = ?')
      .run(JSON.stringify(recordOf(request)), request.url);
  }

  forget(workspaceId: string): void {
    this.database.prepare('DELETE FROM git_pull_requests WHERE workspace_id = ?').run(workspaceId);
  }
}

function recordOf(request: z.output<typeof pullRequest>): PullRequestRecord {
  return pullRequestRecord.parse({ ...request, seenAt: new Date().toISOString() });
}
