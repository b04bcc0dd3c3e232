import type { LifecycleCommand } from '../../../sandbox-image/protocol/devcontainer.ts';
import type { Database } from '../../kernel/store/database.ts';

/** Which workspaces follow their `devcontainer.json`, and what they run at each start. */
export class DevcontainerRecords {
  constructor(private readonly database: Database) {}

  /** Undefined for a workspace that does not follow one. */
  onStart(workspaceId: string): LifecycleCommand[] | undefined {
    const query = this.database.prepare<[string], string>('SELECT on_start FROM devcontainers WHERE workspace_id = ?');
    const stored = query.pluck().get(workspaceId);
    return stored === undefined ? undefined : JSON.parse(stored);
  }

  save(workspaceId: string, onStart: LifecycleCommand[]): void {
    this.database
      .prepare('INSERT OR REPLACE INTO devcontainers VALUES (?, ?)')
      .run(workspaceId, JSON.stringify(onStart));
  }

  forget(workspaceId: string): void {
    this.database.prepare('DELETE FROM devcontainers WHERE workspace_id = ?').run(workspaceId);
  }
}
