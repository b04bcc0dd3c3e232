import { z } from 'zod';
import { gitUrl } from '../../lib/git-url.ts';
import { amount, choice, flag, plainText, type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';
import { imagePattern } from './images.ts';

export const workspaceName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/, {
    error: 'expected up to 40 letters, digits and inner dashes, with no spaces or accents, such as my-project',
  });

export const NETWORK_MODES = ['public', 'allowlist', 'none', 'full'] as const;
const networkMode = choice(NETWORK_MODES);

export const MOST_IN_POOL = 100;

const TEN_YEARS_IN_MINUTES = 10 * 365 * 24 * 60;
export const idleMinutes = amount(0, TEN_YEARS_IN_MINUTES);

export const lifetime = amount(0.01, TEN_YEARS_IN_MINUTES);
export const configuredMember = plainText.pipe(z.string().trim().toLowerCase());
/** `members:` with nothing after it is an empty list, so that it never means everyone. */
const memberNames = z.preprocess((value) => (value === null ? [] : value), z.array(configuredMember).optional());

const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), plainText).default({});

/** What a named workspace and a template have in common. */
const sandboxSettings = {
  image: z.string().optional().describe('The container image, on the `docker` runtime.'),
  network: networkMode.optional().describe('The network mode. Unset: `BERTH_NETWORK`.'),
  root: flag
    .optional()
    .describe('Allows `sudo`, for system packages, on the `docker` runtime. Not with `dir`. Unset: `BERTH_ROOT`.'),
  env: variables.describe('Environment variables for commands.'),
  secrets: z.array(z.string().trim()).default([]).describe('Names of stored secrets that commands get as variables.'),
  full_access: flag.default(false).describe("Opens the sandbox's whole file system to the file tools."),
  idle_minutes: idleMinutes
    .optional()
    .describe('Stops after this long unused; 0 never does. Unset: `BERTH_IDLE_MINUTES`.'),
  limits: z
    .strictObject({
      memory_mb: wholeNumber(64).default(4096).describe('Memory, on the `docker` runtime.'),
      cpus: amount(0.01, 1024).default(2).describe('Processor cores, on the `docker` runtime.'),
      pids: wholeNumber(32).default(2048).describe('Processes and threads, on the `docker` runtime.'),
      disk_mb: wholeNumber(0)
        .optional()
        .describe('The soft disk budget; 0 for none. Unset: `BERTH_DISK_MB`, or none for a workspace with `dir`.'),
    })
    .prefault({}),
};

const workspaceOnly = {
  dir: z.string().optional().describe("An existing folder to serve as the workspace's files."),
  members: memberNames.describe('The members who see it, besides owners. Unset: every member.'),
};

const templateOnly = {
  description: z.string().max(200).optional().describe('Tells agents and people what the template is for.'),
  members: memberNames.describe('The members who may use it, besides owners. Unset: every member.'),
  git_url: gitUrl.optional().describe('A repository to clone. End it with `#name` for a branch or tag.'),
  setup: z.string().optional().describe('A command that runs once in each new workspace, after its files are there.'),
  devcontainer: flag.default(false).describe("Follows the repository's `devcontainer.json`, after `setup`."),
  setup_timeout_minutes: amount(0.01, 24 * 60)
    .default(15)
    .describe('How long cloning, and then `setup`, may each take.'),
  prebuild: flag.default(false).describe('Runs set-up once, and makes each workspace as a copy of the result.'),
  pool: wholeNumber(0, MOST_IN_POOL)
    .default(0)
    .describe('How many copies are kept running, to be handed over at once. It implies `prebuild`.'),
  git_connection: z
    .string()
    .trim()
    .toLowerCase()
    .optional()
    .describe("An owner's git connection, as `owner/name`, with which `prebuild` reads a private repository."),
  ttl_minutes: lifetime.optional().describe('The lifetime of its workspaces. Unset: `BERTH_TTL_MINUTES`.'),
};

/** A feature that has `workspaceSettings` adds their types to this. */
export interface SandboxSettings extends SettingsOf<typeof sandboxSettings> {}
export type WorkspaceSettings = SandboxSettings & SettingsOf<typeof workspaceOnly>;
export type TemplateSettings = SandboxSettings & SettingsOf<typeof templateOnly>;

export interface WorkspaceSections {
  env: Record<string, string>;
  images: string[];
  workspaces: Record<string, WorkspaceSettings>;
  templates: Record<string, TemplateSettings>;
  /** The settings of a workspace for which nothing is configured. */
  workspaceDefaults: WorkspaceSettings;
}

/** The part that a disposable workspace inherits: never a folder, a list of members or a repository's password. */
export function sandboxPart(settings: SandboxSettings): SandboxSettings {
  const inherited = Object.entries(settings).filter(([name]) => !(name in workspaceOnly || name in templateOnly));
  return Object.fromEntries(inherited) as SandboxSettings;
}

export function defaultTemplateSettings({ workspaceDefaults }: WorkspaceSections): TemplateSettings {
  return { ...sandboxPart(workspaceDefaults), ...z.object(templateOnly).parse({}) };
}

export const workspaceVariables = {
  BERTH_NETWORK: networkMode
    .default('public')
    .describe("A workspace's default network mode: `public`, `allowlist`, `none` or `full`."),
  BERTH_ROOT: flag.default(false).describe('The default of `root`, for every workspace that has no `dir`.'),

  BERTH_WORKSPACE_DIR: z
    .string()
    .optional()
    .describe('An existing folder to serve as the default workspace. Unset: a new one in the data folder.'),
  BERTH_RECOVERY_DAYS: amount(0, 3650)
    .default(7)
    .describe('How long the files of a deleted or expired workspace can be recovered.'),
  BERTH_DISK_MB: wholeNumber(0).default(10_240).describe("A workspace's soft disk budget; 0 for none."),
};

/** `added` are the settings that features give to every workspace and template. */
export function workspaceSchemas(added: z.ZodRawShape): { sections: z.ZodRawShape; defaults: WorkspaceSettings } {
  const workspace = z.strictObject({ ...workspaceOnly, ...sandboxSettings, ...added });
  const template = z.strictObject({ ...templateOnly, ...sandboxSettings, ...added });
  const byName = (entry: z.ZodType): z.ZodType =>
    z
      .record(
        workspaceName,
        z.preprocess((value) => value ?? {}, entry),
      )
      .default({});
  return {
    sections: {
      env: variables.describe("Environment variables for every workspace. A workspace's own `env` wins."),
      images: z
        .array(imagePattern)
        .default([])
        .describe(
          'Images that a `devcontainer.json` or a template made in the console may name, besides those that this file uses. One may end in `/*` or `:*`.',
        ),
      workspaces: byName(workspace).describe('Named workspaces. One called `default` always exists.'),
      templates: byName(template).describe(
        'What disposable workspaces are made from. One called `default` applies where none is named.',
      ),
    },
    defaults: workspace.parse({}) as WorkspaceSettings,
  };
}
