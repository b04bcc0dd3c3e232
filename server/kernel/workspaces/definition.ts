import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { OperatorError } from '../../lib/operator-error.ts';
import { contains } from '../../lib/paths.ts';
import { hasRole, type Member } from '../identity/caller.ts';
import type { Settings } from '../settings/settings.ts';
import { type SandboxSettings, sandboxPart, type WorkspaceSettings } from '../settings/workspaces.ts';
import type { WorkspaceRecord } from './records.ts';
import type { SandboxSpec } from './runtime.ts';

export const DEFAULT_WORKSPACE = 'default';

export interface WorkspaceDefinition {
  /** Unique for all time. A name can be used again. */
  id: string;
  name: string;
  /** Created at run time, not named in the configuration. */
  disposable?: boolean;
  /** Set while it is nobody's, and no door reaches it: a template's build, or a copy that waits in a pool. */
  spare?: 'build' | 'pool';
  settings: WorkspaceSettings & { network: Settings['BERTH_NETWORK'] };
}

/** Whether a `members` list of the configuration admits a member. No list admits all. */
export function isListed(member: Member | undefined, members: string[] | undefined): boolean {
  if (!members) return true;
  return member !== undefined && (hasRole(member, 'owner') || members.includes(member.name.toLowerCase()));
}

export function sandboxSpec({ id, settings }: WorkspaceDefinition): SandboxSpec {
  const { memory_mb, cpus, pids } = settings.limits;
  return {
    id,
    dir: settings.dir,
    network: settings.network === 'full' ? 'full' : 'loopback',
    image: settings.image,
    root: settings.root,
    limits: { memoryMb: memory_mb, cpus, pids },
  };
}

export function configuredWorkspaces(settings: Settings): WorkspaceDefinition[] {
  return Object.entries({ [DEFAULT_WORKSPACE]: settings.workspaceDefaults, ...settings.workspaces }).map(
    ([name, own]) => {
      const dir = (name === DEFAULT_WORKSPACE ? settings.BERTH_WORKSPACE_DIR : undefined) ?? own.dir;
      const network = own.network ?? settings.BERTH_NETWORK;
      if (dir && own.root) {
        throw new OperatorError(
          `Workspace "${name}" has both \`root\` and a folder of yours, in which root could leave files that harm this machine. Take one of the two out.`,
        );
      }
      const root = own.root ?? (settings.BERTH_ROOT && !dir);
      return { id: name, name, settings: { ...own, network, root, dir: dir && checkedFolder(name, dir, settings) } };
    },
  );
}

/**
 * What the configuration now says of the template or named workspace that a disposable one follows. Its secrets come
 * along only while the creator may use it, so that forking cannot keep a secret after access ends.
 */
export function inheritedSettings(
  record: WorkspaceRecord,
  creator: Member | undefined,
  { templates, workspaces }: Settings,
): SandboxSettings {
  const [origins, name] = record.template ? [templates, record.template] : [workspaces, record.namedParent ?? ''];
  const origin = Object.hasOwn(origins, name) ? origins[name] : undefined;
  if (!origin) return record.settings;
  return { ...sandboxPart(origin), ...(!isListed(creator, origin.members) && { secrets: [] }) };
}

export function disposableWorkspace(record: WorkspaceRecord, settings: Settings): WorkspaceDefinition {
  const { image = record.settings.image, env } = record.overrides;
  const own = { ...settings.workspaceDefaults, ...record.settings, image, env: { ...env, ...record.settings.env } };
  const network = own.network ?? settings.BERTH_NETWORK;
  const root = own.root ?? settings.BERTH_ROOT;
  return { id: record.id, name: record.name, disposable: true, settings: { ...own, network, root } };
}

function checkedFolder(name: string, dir: string, { BERTH_DATA_DIR, sourceFiles }: Settings): string {
  const subject = `The folder of workspace "${name}", ${resolve(dir)},`;
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new OperatorError(`${subject} is not an existing folder. Create it, or correct the setting.`);
  const folder = realpathSync(dir);
  const guarded = {
    'the data folder': BERTH_DATA_DIR,
    "Berth's .env": sourceFiles.env,
    "Berth's configuration file": sourceFiles.config,
  };
  for (const [what, path] of Object.entries(guarded)) {
    if (contains(folder, realPathOf(path))) {
      throw new OperatorError(
        `${subject} contains the place of ${what}, which agents could then read and change. Choose another folder, or start Berth from elsewhere.`,
      );
    }
  }
  if (contains(realPathOf(BERTH_DATA_DIR), folder))
    throw new OperatorError(`${subject} is inside the data folder. Choose one outside it.`);
  return folder;
}

/** Like `realpath`, for a path that may not exist yet. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}
