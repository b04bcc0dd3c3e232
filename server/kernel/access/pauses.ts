import { once } from 'node:events';
import { z } from 'zod';
import type { Events } from '../events.ts';
import type { Database } from '../store/database.ts';

declare module '../events.ts' {
  interface EventMap {
    'pause.changed': [workspaceId: string];
  }
}

export const pauseSchema = z.object({ member: z.string(), reason: z.string().nullable(), since: z.string() });
export type Pause = z.output<typeof pauseSchema> & { workspaceId: string };

/** The workspaces in which people have paused all agents. */
export class Pauses {
  private readonly byWorkspace = new Map<string, Pause>();

  constructor(
    private readonly database: Database,
    private readonly events: Events,
  ) {
    const rows = database
      .prepare<[], Pause>('SELECT workspace_id AS workspaceId, member, reason, since FROM pauses')
      .all();
    for (const pause of rows) this.byWorkspace.set(pause.workspaceId, pause);
  }

  of(workspaceId: string): Pause | undefined {
    return this.byWorkspace.get(workspaceId);
  }

  pause(workspaceId: string, member: string, reason?: string): void {
    const pause = { workspaceId, member, reason: reason || null, since: new Date().toISOString() };
    this.database.prepare('INSERT OR REPLACE INTO pauses VALUES (@workspaceId, @member, @reason, @since)').run(pause);
    this.byWorkspace.set(workspaceId, pause);
    this.events.emit('pause.changed', workspaceId);
  }

  resume(workspaceId: string): void {
    this.database.prepare('DELETE FROM pauses WHERE workspace_id = ?').run(workspaceId);
    this.byWorkspace.delete(workspaceId);
    this.events.emit('pause.changed', workspaceId);
  }

  async resumed(workspaceId: string, signal: AbortSignal): Promise<void> {
    while (this.byWorkspace.has(workspaceId)) await once(this.events, 'pause.changed', { signal });
  }
}

export function describePause({ member, reason }: Pause): string {
  return `${member} has paused agents in this workspace${reason ? ` (${reason})` : ''}. Calls wait, and run when it is resumed.`;
}
