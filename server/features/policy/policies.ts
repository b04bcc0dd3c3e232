import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Tool } from '../../kernel/tools/tool.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { nearestName } from '../../lib/nearest-name.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { type PolicyDocument, type Preset, policyDocument, SWITCHABLE_GROUPS } from './document.ts';
import { Policy } from './policy.ts';
import { listWarning } from './rules/pattern-lists.ts';
import type { PolicySettings } from './settings.ts';

/** Stands for the server as a whole where a workspace's id is stored. */
export const WHOLE_SERVER = '';

/** One of the documents that apply in a place. */
export interface Layer {
  of: 'server' | 'workspace';
  from: 'configured' | 'edited';
  document: PolicyDocument;
}

interface Dependencies {
  settings: PolicySettings;
  database: Database;
  workspaces: Workspaces;
  guard: Guard;
  catalog: Catalog;
}

/** The policy of the server and of each workspace: the configuration file, with what people have edited on top. */
export class Policies {
  private readonly edits = new Map<string, PolicyDocument>();
  private readonly defaultPreset: Preset;
  private known = new WeakMap<object, Policy>();

  constructor(private readonly deps: Dependencies) {
    this.defaultPreset = deps.workspaces.runtime.description.isolation === 'none' ? 'careful' : 'autonomous';
    const rows = deps.database.prepare<[], [string, string]>('SELECT workspace_id, document FROM policies').raw();
    for (const [id, document] of rows.all()) this.edits.set(id, JSON.parse(document));
  }

  /** A workspace's policy, or with no workspace the server's. */
  at(workspace?: Workspace): Policy {
    const cached = this.known.get(workspace ?? this);
    if (cached) return cached;
    const policy = new Policy(
      this.layers(workspace).map(({ document }) => document),
      this.defaultPreset,
    );
    this.known.set(workspace ?? this, policy);
    return policy;
  }

  /** From the widest to the nearest, which is the one that an edit changes. */
  layers(workspace?: Workspace): Layer[] {
    const of = workspace ? 'workspace' : 'server';
    return [
      ...(workspace ? this.layers() : []),
      { of, from: 'configured', document: this.configured(workspace) },
      { of, from: 'edited', document: this.edited(workspace) },
    ];
  }

  /** The policy of the caller's default workspace, for calls that have no workspace of their own. */
  ofCaller(caller: Caller): Policy {
    try {
      return this.at(this.deps.guard.workspaceFor(caller));
    } catch (error) {
      if (error instanceof BerthError) return this.at();
      throw error;
    }
  }

  /** Whether a tool is worth listing: it can run somewhere that the caller reaches. */
  offers(caller: Caller, tool: Tool): boolean {
    const permits = (policy: Policy): boolean => policy.of(tool).enabled && policy.of(tool).tier !== 'deny';

    if (permits(this.ofCaller(caller))) return true;
    return tool.usesWorkspace && this.deps.guard.reachableBy(caller).some((each) => permits(this.at(each)));
  }

  configured(workspace?: Workspace): PolicyDocument {
    const { policy, BERTH_POLICY } = this.deps.settings;
    const document = (workspace ? workspace.definition.settings.policy : policy) ?? policyDocument.parse({});
    return workspace ? document : { ...document, preset: BERTH_POLICY ?? document.preset };
  }

  edited(workspace?: Workspace): PolicyDocument {
    return this.edits.get(workspace?.id ?? WHOLE_SERVER) ?? policyDocument.parse({});
  }

  edit(workspace: Workspace | undefined, document: PolicyDocument): void {
    const problem = this.problemIn(document);
    if (problem) throw new BerthError('E_INVALID_ARGUMENT', `The policy ${problem}`);
    this.store(workspace?.id ?? WHOLE_SERVER, document);
  }

  /** A fork inherits its source's policy, so that forking cannot escape a rule. */
  inherit(fork: Workspace, source: Workspace): void {
    const document = this.edits.get(source.id);
    if (document) this.store(fork.id, document);
  }

  forget(workspaceId: string): void {
    this.deps.database.prepare('DELETE FROM policies WHERE workspace_id = ?').run(workspaceId);
    this.edits.delete(workspaceId);
  }

  /**
   * Refuses unknown tool names, because a mistyped one would silently guard nothing. It runs once all features are
   * loaded.
   */
  checkConfigured(): void {
    for (const [place, document] of this.configuredDocuments()) {
      const problem = document && this.problemIn(document);
      if (problem) throw new OperatorError(`The setting ${place} ${problem}`);
    }
  }

  /** Rules that may not say what was meant. They are kept and applied, so that an upgrade loses none. */
  warnings(): string[] {
    const documents = [...this.configuredDocuments().map(([, document]) => document), ...this.edits.values()];
    return [
      ...new Set(documents.flatMap((document) => document?.rules ?? []).flatMap((rule) => listWarning(rule) ?? [])),
    ];
  }

  private configuredDocuments(): (readonly [string, PolicyDocument | undefined])[] {
    const { policy, workspaces, templates } = this.deps.settings;
    return [
      ['policy', policy],
      ...Object.entries({ workspaces, templates }).flatMap(([section, entries]) =>
        Object.entries(entries).map(([name, entry]) => [`${section}.${name}.policy`, entry.policy] as const),
      ),
    ];
  }

  private store(id: string, document: PolicyDocument): void {
    this.deps.database.prepare('INSERT OR REPLACE INTO policies VALUES (?, ?)').run(id, JSON.stringify(document));
    this.edits.set(id, document);
    this.known = new WeakMap();
  }

  private problemIn({ tools, groups, rules }: PolicyDocument): string | undefined {
    const groupNames: string[] = SWITCHABLE_GROUPS;
    const group = Object.keys(groups).find((name) => !groupNames.includes(name));
    if (group) return `names "${group}", which is no group that can be switched. Those are ${groupNames.join(', ')}.`;
    const governed = this.deps.catalog.entries.filter(({ tool }) => tool.group !== 'tasks');
    const known = [...governed.map(({ tool }) => tool.name), ...groupNames];
    const tool = [...Object.keys(tools), ...rules.flatMap((rule) => rule.tool ?? [])].find(
      (name) => !known.includes(name),
    );
    return (
      tool && `names "${tool}", which is no tool or group with a tier. The nearest is "${nearestName(tool, known)}".`
    );
  }
}
