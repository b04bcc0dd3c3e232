import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Previews } from './previews.ts';
import { PREVIEW_ACCESS, type Preview } from './records.ts';

const listedPreview = z.object({
  id: z.string(),
  workspace: z.string(),
  port: z.number(),
  member: z.string(),
  access: z.enum(PREVIEW_ACCESS),
  origin: z.string(),
  createdAt: z.string(),
  expiresAt: z.string(),
  canRevoke: z.boolean(),
});
export type ListedPreview = z.output<typeof listedPreview>;

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
}

export const previewEndpoints = defineEndpoints(({ workspaces, guard }: Dependencies, previews: Previews) => {
  function find(member: Member, id: string): Preview {
    const preview = previews.records.find(id.trim());
    if (preview && previews.mayOpen(member, preview)) return preview;
    throw new BerthError(
      'E_NOT_FOUND',
      'There is no such preview for you, or it has ended. `berth previews` lists them.',
    );
  }

  function describe(member: Member, preview: Preview): ListedPreview {
    return {
      ...preview,
      workspace: workspaces.byId(preview.workspaceId)?.name ?? '',
      member: previews.member(preview.memberId)?.name ?? '',
      createdAt: new Date(preview.createdAt).toISOString(),
      expiresAt: new Date(preview.expiresAt).toISOString(),
      canRevoke: previews.mayStop(member, preview),
    };
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/previews',
      access: 'viewer',
      summary: "List the live previews that you may open: your own and your teams', or all for an owner",
      input: { workspace: z.string().optional() },
      output: z.object({ previews: z.array(listedPreview) }),
      handle({ workspace }, { member }) {
        const only = workspace ? guard.workspaceToView(member, workspace).id : undefined;
        const listed = previews
          .live()
          .filter((each) => previews.mayOpen(member, each) && (only === undefined || each.workspaceId === only));
        return { previews: listed.map((each) => describe(member, each)) };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/previews/:id/open',
      access: 'viewer',
      summary: 'Get a link that opens a preview for you, once, within a minute',
      input: { id: z.string() },
      output: z.object({ url: z.string() }),
      handle: ({ id }, { member }) => ({ url: previews.linkFor(find(member, id), member) }),
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/previews/:id',
      access: 'member',
      summary: 'Revoke a preview, and cut its open connections',
      input: { id: z.string() },
      output: z.object({ id: z.string() }),
      handle({ id }, { member }) {
        const preview = find(member, id);
        if (!previews.mayStop(member, preview)) {
          throw new BerthError('E_DENIED', 'Only an owner, or the member who shared it, can revoke a preview.');
        }
        previews.stop([preview]);
        return preview;
      },
    }),
  ];
});
