import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { ADDS, defineTools, workspaceTool } from '../../../kernel/tools/tool.ts';
import { requireManaged } from '../app-agent.ts';
import type { Previews } from '../previews.ts';
import { PREVIEW_ACCESS, type Preview } from '../records.ts';
import { port } from './arguments.ts';

const DEFAULT_MINUTES = 60;
const MAX_MINUTES = 7 * 24 * 60;

function noteOn({ access, origin }: Preview, replaced: Preview[], isShared: boolean): string {
  return [
    access === 'team'
      ? 'It opens for signed-in members of this workspace.'
      : 'The link opens once, in one browser; each further person needs a link of their own.',
    new URL(origin).hostname.endsWith('.localhost') && 'It works only on the machine that runs Berth.',
    isShared && 'This server shows one app at a time: sharing another port ends this preview.',
    replaced.length > 0 && `Ended to make way: ${replaced.map(({ id, port }) => `${id} (port ${port})`).join(', ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const sharePreview = defineTools((previews: Previews) => {
  return workspaceTool({
    name: 'share_preview',
    title: 'Share preview',
    group: 'previews',
    description:
      'Gives a person a private URL to a running app, for 60 minutes by default: a one-time link, or one for signed-in members (team). confirm_public acknowledges that it opens the port to the outside.',
    annotations: { ...ADDS, openWorldHint: true },
    usesNetwork: true,
    noteworthy: true,
    input: {
      port,
      confirm_public: z.boolean().refine(Boolean, { error: 'must be true: a preview opens this port to the outside' }),
      ttl_minutes: z.number().positive().max(MAX_MINUTES).optional(),
      allow_unmanaged: z.boolean().optional(),
      access: z.enum(PREVIEW_ACCESS).optional(),
    },
    async run({ port, ttl_minutes, allow_unmanaged = false, access = 'link' }, { caller, workspace, signal }) {
      const listener = await workspace.call('ports.find', { port }, { signal });
      if (!allow_unmanaged) requireManaged(listener);
      const sharing = { port, access, minutes: ttl_minutes ?? DEFAULT_MINUTES, allowUnmanaged: allow_unmanaged };
      const { preview, url, replaced } = previews.share(caller, workspace, sharing);
      const note = noteOn(preview, replaced, previews.origins.shared !== undefined);
      return { id: preview.id, url, port, access, expiresAt: new Date(preview.expiresAt).toISOString(), note };
    },
    render: ({ id, url, port, expiresAt, note }) =>
      `${url}\nPreview ${id} of port ${port}, until ${expiresAt}. ${note}`,
  });
});

export const stopPreview = defineTools((previews: Previews) => {
  return workspaceTool({
    name: 'stop_preview',
    title: 'Stop preview',
    group: 'previews',
    description: 'Ends a preview, or with no id all of yours in the workspace. The app runs on.',
    annotations: { ...ADDS, destructiveHint: true, idempotentHint: true },
    refersTo: ({ id }) => id,
    usesNetwork: true,
    input: { id: z.string().trim().optional() },
    async run({ id }, { caller, workspace }) {
      const own = previews.ownedBy(caller, workspace);
      const chosen = id ? own.filter((preview) => preview.id === id) : own;
      if (id && chosen.length === 0) {
        throw new BerthError(
          'E_NOT_FOUND',
          `You have no live preview ${id.slice(0, 60)} in workspace "${workspace.name}". workspace_info lists yours.`,
        );
      }
      previews.stop(chosen);
      return { stopped: chosen.map((preview) => preview.id) };
    },
    render: ({ stopped }) =>
      stopped.length > 0 ? `Stopped ${stopped.join(', ')}.` : 'You have no live preview in this workspace.',
  });
});
