import { z } from 'zod';
import { plainText, type SettingsOf } from '../../lib/settings/values.ts';
import type { TransferSettings } from '../transfer/public.ts';
import { notionId } from './ids.ts';

export const notionToken = z
  .string()
  .trim()
  .transform((text) => text.replace(/^Bearer\s+/i, ''))
  .pipe(z.string().regex(/^[!-~]{1,500}$/, { error: "expected a Notion integration's token, such as ntn_…" }));

export const notionVariables = {
  NOTION_TOKEN: notionToken.optional().describe("The token of the owner's Notion connection, named `default`."),
  NOTION_ROOT_PAGE_ID: notionId.optional().describe('Where that connection puts new pages: an id or a link.'),
  NOTION_BASE_URL: z
    .url({ protocol: /^https?$/, error: 'expected an address such as https://api.notion.com' })
    .transform((url) => url.replace(/(\/v1)?\/*$/, ''))
    .default('https://api.notion.com')
    .describe("Where Notion's API is, for every connection."),
};

const project = z.strictObject({
  description: plainText.optional().describe('One line on what the project is.'),
  status: plainText.optional().describe('Where it stands.'),
  repository: plainText.optional().describe('Where its code is.'),
  stack: z.array(plainText).default([]).describe('What it is built with.'),
  context: plainText.optional().describe('What an agent should know before it starts.'),
  constraints: z.array(plainText).default([]).describe('Rules that go into every generated prompt.'),
  notion_page: notionId.optional().describe("The project's page: an id or a link."),
  decisions_page: notionId
    .optional()
    .describe("The page or database for its decisions. Default: `notion_page`, then the connection's root page."),
});
export type ProjectSettings = z.output<typeof project>;

export const notionSections = {
  projects: z
    .record(z.string(), project)
    .default({})
    .describe('Projects by name, for `project_*`, `mission_log_decision` and `codex_generate_prompt`.'),
};

export type NotionSettings = TransferSettings & SettingsOf<typeof notionVariables & typeof notionSections>;
