import type { Database } from '../../kernel/store/database.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { newId } from '../../lib/ids.ts';
import type { EgressSettings } from './settings.ts';

export const EVERY_WORKSPACE = '*';

export interface Rule {
  id: string;
  workspaceId: string;
  host: string;
  isPrivate: 0 | 1;
  addedBy: string;
  addedAt: number;
}

export interface NamedHosts {
  allowHosts: string[];
  privateHosts: string[];
}

const FIELDS = 'id, workspace_id workspaceId, host, is_private isPrivate, added_by addedBy, added_at addedAt';

/** The hosts that owners have allowed while the server ran, on top of those in the settings. */
export class NetworkRules {
  constructor(
    private readonly database: Database,
    private readonly settings: EgressSettings,
  ) {}

  all(): Rule[] {
    return this.database.prepare<[], Rule>(`SELECT ${FIELDS} FROM network_rules ORDER BY host`).all();
  }

  /** Without a workspace, the hosts that are named for all. */
  hostsOf(workspace?: Workspace): NamedHosts {
    const own = workspace?.definition.settings ?? this.settings.workspaceDefaults;
    const { BERTH_NETWORK_ALLOW, BERTH_NETWORK_PRIVATE_HOSTS } = this.settings;
    const rules = this.database
      .prepare<[string, string], Rule>(`SELECT ${FIELDS} FROM network_rules WHERE workspace_id IN (?, ?)`)
      .all(workspace?.id ?? EVERY_WORKSPACE, EVERY_WORKSPACE);
    const stored = (isPrivate: number): string[] =>
      rules.flatMap((rule) => (rule.isPrivate === isPrivate ? rule.host : []));
    return {
      allowHosts: [...new Set([...BERTH_NETWORK_ALLOW, ...own.allow_hosts, ...stored(0)])],
      privateHosts: [...new Set([...BERTH_NETWORK_PRIVATE_HOSTS, ...own.private_hosts, ...stored(1)])],
    };
  }

  /** Replaces a rule for the same host and workspace. */
  add({ workspaceId, host, isPrivate, addedBy }: Omit<Rule, 'id' | 'addedAt'>): Rule {
    return this.database
      .prepare(`INSERT OR REPLACE INTO network_rules VALUES (?, ?, ?, ?, ?, ?) RETURNING ${FIELDS}`)
      .get(newId('host'), workspaceId, host, isPrivate, addedBy, Date.now()) as Rule;
  }

  remove(id: string): Rule | undefined {
    return this.database.prepare<[string], Rule>(`DELETE FROM network_rules WHERE id = ? RETURNING ${FIELDS}`).get(id);
  }

  copy(fromId: string, toId: string): void {
    for (const rule of this.all()) if (rule.workspaceId === fromId) this.add({ ...rule, workspaceId: toId });
  }

  purge(workspaceId: string): void {
    this.database.prepare('DELETE FROM network_rules WHERE workspace_id = ?').run(workspaceId);
  }
}
