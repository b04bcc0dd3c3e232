import { z } from 'zod';
import { egressWorkspaceSettings, networkMode } from '../egress/settings.ts';
import { policyWorkspaceSettings } from '../policy/settings.ts';
import { flag, wholeNumber } from '../settings/values.ts';

export const workspaceName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/, { error: 'expected up to 40 letters, digits and inner dashes' });

const workspaceSettings = z.strictObject({
  dir: z.string().optional().describe("An existing folder to serve as the workspace's files."),
  image: z.string().optional().describe('The container image, on the `docker` runtime.'),
  network: networkMode.optional().describe('The network mode. Unset: `BERTH_NETWORK`.'),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/), z.coerce.string())
    .default({})
    .describe('Environment variables for commands.'),
  full_access: flag.default(false).describe("Opens the sandbox's whole file system to the file tools."),
  limits: z
    .strictObject({
      memory_mb: wholeNumber(64).default(4096).describe('Memory, on the `docker` runtime.'),
      cpus: z.coerce.number().positive().default(2).describe('Processor cores, on the `docker` runtime.'),
      pids: wholeNumber(32).default(2048).describe('Processes and threads, on the `docker` runtime.'),
    })
    .prefault({}),
  ...egressWorkspaceSettings,
  ...policyWorkspaceSettings,
});

export type WorkspaceSettings = z.output<typeof workspaceSettings>;

export function defaultWorkspaceSettings(): WorkspaceSettings {
  return workspaceSettings.parse({});
}

export const workspaceVariables = {
  BERTH_WORKSPACE_DIR: z
    .string()
    .optional()
    .describe('An existing folder to serve as the default workspace. Unset: a new one in the data folder.'),
};

export const workspaceSections = {
  workspaces: z
    .record(
      workspaceName,
      z.preprocess((value) => value ?? {}, workspaceSettings),
    )
    .default({})
    .describe('Named workspaces. One called `default` always exists.'),
};
