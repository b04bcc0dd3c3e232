import type { Writable } from 'node:stream';
import type { Guard } from '../../kernel/access/guard.ts';
import { AppAgent } from './app-agent.ts';
import type { Visit } from './entrance.ts';

const RECHECK_MS = 1000;

/** What is open through previews now, and the pools of connections to their apps. */
export class Traffic {
  private readonly open = new Map<Writable, Visit>();
  private readonly agents = new Map<string, AppAgent>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly guard: Guard,
    private readonly isAuthorized: (visit: Visit) => boolean,
  ) {}

  watch(connection: Writable, visit: Visit): void {
    this.open.set(connection, visit);
    connection.once('close', () => this.open.delete(connection));
    this.guard.watchConnection(connection, { isAuthorized: () => this.isAuthorized(visit), everyMs: RECHECK_MS });
    this.timer ??= setInterval(() => this.dropIdleAgents(), RECHECK_MS).unref();
  }

  agentFor({ preview, workspace }: Visit): AppAgent {
    const agent = this.agents.get(preview.id) ?? new AppAgent(workspace, preview);
    this.agents.set(preview.id, agent);
    return agent;
  }

  private dropIdleAgents(): void {
    const inUse = new Set([...this.open.values()].map(({ preview }) => preview.id));
    for (const [id, agent] of this.agents) {
      if (!inUse.has(id) && Object.keys(agent.freeSockets).length === 0) this.agents.delete(id);
    }
    if (this.open.size > 0 || this.agents.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  close(): void {
    clearInterval(this.timer);
    for (const connection of this.open.keys()) connection.destroy();
    for (const agent of this.agents.values()) agent.destroy();
  }
}
