import { z } from 'zod';
import { defineTools, EXECUTES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { noteLine } from '../../../lib/wording.ts';
import type { ConnectionAccess } from '../connections/access.ts';
import { isValidRef } from '../wire/push-request.ts';
import type { Proposals } from './proposals.ts';

/** Models often send an empty string for an argument that they mean to leave out. */
const base = z
  .string()
  .trim()
  .refine((name) => !name || isValidRef(`refs/heads/${name}`), { error: "expected a branch's name" });

export const openPullRequest = defineTools((access: ConnectionAccess, proposals: Proposals) => {
  return workspaceTool({
    name: 'open_pull_request',
    title: 'Open a pull request',
    group: 'git',
    description:
      'Pushes the commits of the current branch and opens its pull request, or updates the open one. Commits on the base branch get a new branch.',
    annotations: { ...EXECUTES, idempotentHint: true },
    usesNetwork: true,
    availableTo: (caller) => access.isConnected(caller),
    input: {
      title: z.string().trim().min(1).max(240),
      body: z.string().max(60_000).optional(),
      base: base.optional(),
      draft: z.boolean().optional(),
      cwd: z.string().optional(),
    },
    // A policy's rule on `git push` applies here too.
    subjects: ({ cwd }) => ({ commands: ['git push'], paths: cwd ? [cwd] : [] }),
    run: (input, context) =>
      proposals.propose({ ...input, title: input.title.replace(/\s+/g, ' '), base: input.base || undefined }, context),
    render: ({ action, number, url, branch, base, draft, note }) =>
      `${action === 'opened' ? 'Opened' : 'Updated'} ${draft ? 'draft ' : ''}pull request #${number}, ${branch} into ${base}: ${url}${noteLine(note)}`,
  });
});
