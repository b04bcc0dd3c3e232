import type { ServiceDefinition, ServiceStatus } from '../../../../sandbox-image/protocol/services.ts';
import type { Events } from '../../../kernel/events.ts';
import { redactCredentials } from '../../../kernel/masking/credentials.ts';
import type { Masking } from '../../../kernel/masking/masking.ts';
import type { Database } from '../../../kernel/store/database.ts';
import type { Link } from '../../../kernel/workspaces/link.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';

const LOG_END_BYTES = 1500;

interface Dependencies {
  database: Database;
  events: Events;
  masking: Masking;
}

/** Tells people when a service keeps crashing, and takes that back when it is over. */
export class Failures {
  constructor(private readonly deps: Dependencies) {}

  /** The labels of a workspace's failing services, by their ids. */
  of(workspace: Workspace): Map<string, string> {
    const select = this.deps.database.prepare<[string], [string, string]>(
      'SELECT id, label FROM failing_services WHERE workspace_id = ?',
    );
    return new Map(select.raw().all(workspace.id));
  }

  /** Its name, or else the start of its command. */
  labelOf({ name, command }: ServiceDefinition): string {
    return redactCredentials(this.deps.masking.text(name ?? command))
      .replace(/\s+/g, ' ')
      .slice(0, 60);
  }

  async report(
    workspace: Workspace,
    service: ServiceDefinition,
    { ending }: ServiceStatus,
    link: Link,
    memberId: string | undefined,
  ): Promise<void> {
    const { database, events } = this.deps;
    const { id } = service;
    if (this.of(workspace).has(id)) return;
    const label = this.labelOf(service);
    const detail = await endOfLog(link, id).catch(() => undefined);
    events.emit('notice', {
      kind: 'service',
      memberId,
      workspace,
      title: `Service ${label} keeps crashing in ${workspace.name}`,
      detail,
      // One that fails and recovers by turns is told of once a day.
      key: `service:${workspace.id}:${id}:${new Date().toISOString().slice(0, 10)}`,
    });
    const summary = `${label} keeps crashing: ${ending}`;
    events.emit('workspace.happened', workspace, {
      kind: 'service',
      summary,
      failed: true,
      subject: label,
      processId: id,
    });
    database.prepare('INSERT OR IGNORE INTO failing_services VALUES (?, ?, ?)').run(workspace.id, id, label);
  }

  /** So that nobody is left to wonder why a database no longer comes back. */
  reportOrphan(workspace: Workspace, service: ServiceDefinition): void {
    const { events } = this.deps;
    const label = this.labelOf(service);
    const reason = 'was stopped, because the agent that started it has lost its access';
    this.clear(workspace, service.id, 'was stopped');
    events.emit('notice', { kind: 'service', workspace, title: `Service ${label} in ${workspace.name} ${reason}` });
    events.emit('workspace.happened', workspace, {
      kind: 'service',
      summary: `${label} ${reason}`,
      subject: label,
      processId: service.id,
    });
  }

  /** `outcome` follows the service's name. Nothing is said of one that was not failing. */
  clear(workspace: Workspace, id: string, outcome: string): void {
    const { database, events } = this.deps;
    const label = this.of(workspace).get(id);
    if (label === undefined) return;
    const summary = `${label} ${outcome}`;
    events.emit('workspace.happened', workspace, {
      kind: 'service',
      summary,
      failed: false,
      subject: label,
      processId: id,
    });
    database.prepare('DELETE FROM failing_services WHERE workspace_id = ? AND id = ?').run(workspace.id, id);
  }
}

async function endOfLog(link: Link, id: string): Promise<string> {
  const { cursor: length } = await link.call('processes.read', { id, maxBytes: 1, screen: false });
  const cursor = Math.max(0, length - LOG_END_BYTES);
  const { output } = await link.call('processes.read', { id, cursor, maxBytes: LOG_END_BYTES, screen: false });
  return output.slice(cursor > 0 ? output.indexOf('\n') + 1 : 0).trim();
}
