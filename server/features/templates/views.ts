import { z } from 'zod';
import { BUILD_REASONS, BUILD_STATES, type Build } from './builds/records.ts';
import { definition } from './saved/definition.ts';

export const buildView = z.object({
  id: z.number(),
  state: z.enum(BUILD_STATES),
  reason: z.enum(BUILD_REASONS),
  commit: z.string().nullable(),
  bytes: z.number().nullable(),
  failure: z.string().nullable(),
  startedAt: z.string().nullable(),
  finishedAt: z.string().nullable(),
});
export type BuildView = z.output<typeof buildView>;

export const templateView = z.object({
  name: z.string(),
  description: z.string().nullable(),
  repository: z.string().nullable(),
  definition: definition.nullable().describe('Null for one from the configuration file.'),
  problem: z.string().nullable().describe('Why it is not offered, or why its pool is short.'),
  prepared: z.boolean(),
  latestBuild: buildView.nullable(),
  goodBuild: buildView.nullable().describe('What new workspaces are copies of.'),
  pool: z.object({ ready: z.number(), wanted: z.number() }),
});
export type TemplateView = z.output<typeof templateView>;

const timeOf = (at: number | undefined): string | null => (at === undefined ? null : new Date(at).toISOString());

export function viewOfBuild({ id, state, reason, revision, bytes, failure, startedAt, finishedAt }: Build): BuildView {
  return {
    id,
    state,
    reason,
    commit: revision?.commit ?? null,
    bytes: bytes ?? null,
    failure: failure ?? null,
    startedAt: timeOf(startedAt),
    finishedAt: timeOf(finishedAt),
  };
}
