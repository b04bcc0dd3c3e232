import { z } from 'zod';
import { workspaceName } from '../../kernel/settings/workspaces.ts';
import { gitUrl } from '../../lib/git-url.ts';
import { notesInput } from '../handover/public.ts';

export const creationInput = {
  name: workspaceName,
  description: notesInput.description,
  template: workspaceName.optional(),
  git_url: gitUrl.optional(),
  from_workspace: z.string().optional(),
  from_checkpoint: z.string().optional(),
  devcontainer: z.boolean().optional().describe("Follow the project's devcontainer.json"),
  ttl_minutes: z.number().positive().optional(),
};
export type CreationInput = z.output<z.ZodObject<typeof creationInput>>;

export function isFork({ from_workspace, from_checkpoint }: CreationInput): boolean {
  return from_workspace !== undefined || from_checkpoint !== undefined;
}
