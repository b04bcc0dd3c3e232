import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';

export const DEFAULT_IMAGE = 'berth-sandbox';

export const dockerVariables = {
  BERTH_IMAGE: z
    .string()
    .default(DEFAULT_IMAGE)
    .describe('The image of a workspace that names none, on the `docker` runtime. Compose sets the one it builds.'),
  BERTH_OCI_RUNTIME: z
    .string()
    .optional()
    .describe("The engine's name for the OCI runtime of workspaces, such as `runsc` for gVisor. Unset: its default."),
  BERTH_KEEPER_SOCKET: z
    .string()
    .optional()
    .describe('The socket of the keeper, which then runs the containers for the server. Compose sets it.'),
  DOCKER_HOST: z
    .string()
    .optional()
    .describe('The engine, as `unix://<path>` or `tcp://<host>:<port>`. Unset: the usual socket.'),
};

export type DockerSettings = Settings & SettingsOf<typeof dockerVariables>;
