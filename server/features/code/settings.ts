import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';

export const codeVariables = {
  BERTH_LSP_IDLE_MINUTES: z.coerce
    .number({ error: 'expected a number of minutes' })
    .positive()
    .max(24 * 60)
    .default(15)
    .describe('A language server stops after this long unused.'),
};

const extension = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^\.?\w+$/, { error: 'expected an extension such as go' })
  .transform((text) => text.replace('.', ''));

const languageServer = z.strictObject({
  command: z.string().min(1).describe('Starts the server in the workspace, speaking on its standard streams.'),
  languages: z
    .record(extension, z.string().trim())
    .describe('The language id for each file extension, as in `rs: rust`.'),
  project_files: z
    .array(z.string().trim())
    .default([])
    .describe('Names of the files that mark and configure a project.'),
  install: z.string().optional().describe('What an agent is told to run if the server is missing.'),
  options: z.unknown().optional().describe("The server's `initializationOptions`."),
});
export type LanguageServerSettings = z.output<typeof languageServer>;

export const codeSections = {
  language_servers: z
    .record(z.string(), languageServer)
    .default({})
    .describe('More language servers. They come before the built-in ones for TypeScript and Python.'),
};

export type CodeSettings = Settings & SettingsOf<typeof codeVariables & typeof codeSections>;
