import { createHash } from 'node:crypto';
import type { ServiceDefinition } from '../../../../sandbox-image/protocol/services.ts';
import type { Database } from '../../../kernel/store/database.ts';
import type { Vault } from '../../../kernel/store/vault.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';

/** What `keep` stores. */
export interface KeptProcess extends ServiceDefinition {
  /** The token or grant that started it. */
  callerId: string;
  /** Names that caller, as to git, and so does not go to a fork. */
  actorEnv?: Record<string, string>;
  /** It came with a fork, which its caller need not reach. */
  isInherited?: boolean;
}

/** The definitions of services: those that were started with `keep`, and those of the configuration. */
export class ServiceStore {
  constructor(private readonly deps: { database: Database; vault: Vault }) {}

  /** In the order in which they start. A kept process takes the place of a configured one with its name. */
  of(workspace: Workspace): ServiceDefinition[] {
    const kept = this.kept(workspace).map(({ callerId: _callerId, isInherited: _isInherited, actorEnv, ...each }) => ({
      ...each,
      env: { ...actorEnv, ...each.env },
    }));
    const configured = configuredIn(workspace).map((each) => kept.find(({ name }) => name === each.name) ?? each);
    return [...new Set([...configured, ...kept])];
  }

  kept({ id: workspaceId }: Workspace): KeptProcess[] {
    return this.deps.database
      .prepare<[string], { id: string; sealed: Buffer }>(
        'SELECT id, sealed FROM kept_processes WHERE workspace_id = ? ORDER BY position',
      )
      .all(workspaceId)
      .map(({ id, sealed }) => JSON.parse(this.deps.vault.open(`service:${workspaceId}:${id}`, sealed)));
  }

  add({ id: workspaceId }: Workspace, process: KeptProcess): void {
    const sealed = this.deps.vault.seal(`service:${workspaceId}:${process.id}`, JSON.stringify(process));
    this.deps.database
      .prepare('INSERT OR REPLACE INTO kept_processes (workspace_id, id, sealed) VALUES (?, ?, ?)')
      .run(workspaceId, process.id, sealed);
  }

  remove(workspace: Workspace, id: string): void {
    this.deps.database.prepare('DELETE FROM kept_processes WHERE workspace_id = ? AND id = ?').run(workspace.id, id);
  }

  copy(fork: Workspace, source: Workspace): void {
    for (const each of this.kept(source))
      this.add(fork, { ...each, id: idFor(fork, each.id), actorEnv: undefined, isInherited: true });
  }

  /** The ids of the workspaces that have kept processes. */
  keeping(): string[] {
    return this.deps.database.prepare<[], string>('SELECT DISTINCT workspace_id FROM kept_processes').pluck().all();
  }

  /** The workspaces whose services should be running now. They are started again after a reboot. */
  serving(): string[] {
    return this.deps.database.prepare<[], string>('SELECT workspace_id FROM workspaces_serving').pluck().all();
  }

  isServing({ id }: Workspace): boolean {
    return this.deps.database.prepare('SELECT 1 FROM workspaces_serving WHERE workspace_id = ?').get(id) !== undefined;
  }

  setServing({ id }: Workspace, isServing: boolean): void {
    const statement = isServing
      ? 'INSERT OR IGNORE INTO workspaces_serving VALUES (?)'
      : 'DELETE FROM workspaces_serving WHERE workspace_id = ?';
    this.deps.database.prepare(statement).run(id);
  }

  purge(workspaceId: string): void {
    for (const table of ['kept_processes', 'workspaces_serving', 'failing_services'])
      this.deps.database.prepare(`DELETE FROM ${table} WHERE workspace_id = ?`).run(workspaceId);
  }
}

function configuredIn(workspace: Workspace): ServiceDefinition[] {
  return Object.entries(workspace.definition.settings.services ?? {}).map(
    ([name, { wait_for: pattern, wait_for_port: port, ...launch }]) => ({
      id: idFor(workspace, name),
      name,
      ...launch,
      pattern,
      port,
    }),
  );
}

/** Has the form of the daemon's own ids, which it reads as numbers in base 36. */
function idFor(workspace: Workspace, key: string): string {
  const number = createHash('sha256').update(`${workspace.id}/${key}`).digest().readUIntBE(0, 6);
  return `p_${(36 ** 7 + (number % (35 * 36 ** 7))).toString(36)}`;
}
