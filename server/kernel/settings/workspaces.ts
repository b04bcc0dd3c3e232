import { z } from 'zod';
import { egressWorkspaceSettings, networkMode } from '../../features/egress/settings.ts';
import { policyWorkspaceSettings } from '../../features/policy/settings.ts';
import { gitUrl } from '../../lib/git-url.ts';
import { amount, flag, plainText, wholeNumber } from '../../lib/settings/values.ts';

export const workspaceName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/, { error: 'expected up to 40 letters, digits and inner dashes' });

const TEN_YEARS_IN_MINUTES = 10 * 365 * 24 * 60;

const lifetime = amount(0.01, TEN_YEARS_IN_MINUTES);
const memberName = plainText.pipe(z.string().trim().toLowerCase());
/** `members:` with nothing after it is an empty list, so that it never means everyone. */
const memberNames = z.preprocess((value) => (value === null ? [] : value), z.array(memberName).optional());

/** What a named workspace and a template have in common. */
const sandboxSettings = {
  image: z.string().optional().describe('The container image, on the `docker` runtime.'),
  network: networkMode.optional().describe('The network mode. Unset: `BERTH_NETWORK`.'),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/), plainText)
    .default({})
    .describe('Environment variables for commands.'),
  secrets: z.array(z.string().trim()).default([]).describe('Names of stored secrets that commands get as variables.'),
  full_access: flag.default(false).describe("Opens the sandbox's whole file system to the file tools."),
  idle_minutes: amount(0, TEN_YEARS_IN_MINUTES)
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
  ...egressWorkspaceSettings,
  ...policyWorkspaceSettings,
};

const workspaceSettings = z.strictObject({
  dir: z.string().optional().describe("An existing folder to serve as the workspace's files."),
  members: memberNames.describe('The members who see it, besides owners. Unset: every member.'),
  ...sandboxSettings,
});

const templateSettings = z.strictObject({
  description: z.string().max(200).optional().describe('Tells agents and people what the template is for.'),
  members: memberNames.describe('The members who may use it, besides owners. Unset: every member.'),
  git_url: gitUrl.optional().describe('A repository to clone. End it with `#name` for a branch or tag.'),
  setup: z.string().optional().describe('A command that runs once in each new workspace, after its files are there.'),
  setup_timeout_minutes: amount(0.01, 24 * 60)
    .default(15)
    .describe('How long cloning, and then `setup`, may each take.'),
  ttl_minutes: lifetime.optional().describe('The lifetime of its workspaces. Unset: `BERTH_TTL_MINUTES`.'),
  ...sandboxSettings,
});

export type SandboxSettings = z.output<z.ZodObject<typeof sandboxSettings>>;
export type WorkspaceSettings = z.output<typeof workspaceSettings>;
export type TemplateSettings = z.output<typeof templateSettings>;

export function defaultWorkspaceSettings(): WorkspaceSettings {
  return workspaceSettings.parse({});
}

/** The part that a disposable workspace inherits: never a folder, a list of members or a repository's password. */
export function sandboxPart(settings: SandboxSettings): SandboxSettings {
  const inherited = Object.entries(settings).filter(([name]) => name in sandboxSettings);
  return Object.fromEntries(inherited) as SandboxSettings;
}

export function defaultTemplateSettings(): TemplateSettings {
  return templateSettings.parse({});
}

export const workspaceVariables = {
  BERTH_WORKSPACE_DIR: z
    .string()
    .optional()
    .describe('An existing folder to serve as the default workspace. Unset: a new one in the data folder.'),
  BERTH_IDLE_MINUTES: amount(0, TEN_YEARS_IN_MINUTES)
    .default(30)
    .describe('A workspace stops after this long with no call, process or preview; 0 never does.'),
  BERTH_TTL_MINUTES: lifetime.default(24 * 60).describe('The lifetime of a disposable workspace, unless one is named.'),
  BERTH_MAX_TTL_MINUTES: lifetime.default(30 * 24 * 60).describe("How far ahead a workspace's expiry can be."),
  BERTH_RECOVERY_DAYS: amount(0, 3650)
    .default(7)
    .describe('How long the files of a deleted or expired workspace can be recovered.'),
  BERTH_DISK_MB: wholeNumber(0).default(10_240).describe("A workspace's soft disk budget; 0 for none."),
  BERTH_QUOTA_WORKSPACES: wholeNumber(0).default(10).describe('Disposable workspaces that one member can have.'),
  BERTH_QUOTA_DISK_MB: wholeNumber(0)
    .default(102_400)
    .describe('A member whose workspaces hold this much, recoverable ones included, can create no more.'),
  BERTH_WORKSPACE_POLL_SECONDS: amount(0.05, 3600)
    .default(30)
    .describe('How often workspaces are checked for idleness and disk use.'),
};

const quota = z.strictObject({
  workspaces: wholeNumber(0).optional().describe('In place of `BERTH_QUOTA_WORKSPACES`.'),
  disk_mb: wholeNumber(0).optional().describe('In place of `BERTH_QUOTA_DISK_MB`.'),
});

export const workspaceSections = {
  workspaces: z
    .record(
      workspaceName,
      z.preprocess((value) => value ?? {}, workspaceSettings),
    )
    .default({})
    .describe('Named workspaces. One called `default` always exists.'),
  templates: z
    .record(
      workspaceName,
      z.preprocess((value) => value ?? {}, templateSettings),
    )
    .default({})
    .describe('What disposable workspaces are made from. One called `default` applies where none is named.'),
  quotas: z.record(memberName, quota).default({}).describe('Quotas for single members, by name.'),
};
