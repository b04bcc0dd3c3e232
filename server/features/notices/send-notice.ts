import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { hideKeys } from '../../kernel/access/keys.ts';
import { ADDS, defineTools, workspaceTool } from '../../kernel/tools/tool.ts';
import { noteLine } from '../../lib/wording.ts';
import { LONGEST_DETAIL, type Notices } from './notices.ts';

const KEY_HIDDEN = 'The key in a link was taken out, so that link does not work.';

export const sendNotice = defineTools((notices: Notices) => {
  return workspaceTool({
    name: 'send_notice',
    title: 'Send notice',
    group: 'workspaces',
    description: 'Sends a short message to the person you work for, by the channel they chose (Slack, phone, Notion).',
    annotations: ADDS,
    leavesFiles: true,
    availableTo: ({ member }) => notices.destinationOf(member.id) !== undefined,
    input: { message: z.string().trim().min(1).max(LONGEST_DETAIL) },
    preview: ({ message }) => ({ kind: 'text', text: message }),
    async run({ message }, { caller, workspace, waitLeftMs }) {
      const { member } = caller;
      const title = `${caller.name} writes from ${workspace.name}`;
      const sent = await notices.send({ kind: 'message', workspace, title, detail: message }, member.id, waitLeftMs());
      if (sent.status === 'failed') {
        throw new BerthError(
          'E_UPSTREAM',
          `The notice was not delivered. ${sent.problem} ${member.name} can read it, and choose another channel, in the console under Notices.`,
        );
      }
      return {
        status: sent.status,
        to: member.name,
        via: sent.sentTo ?? notices.destinationOf(member.id),
        note: hideKeys(message) === message ? undefined : KEY_HIDDEN,
      };
    },
    render: ({ status, to, via, note }) =>
      (status === 'sent'
        ? `Sent to ${to} by ${via}.`
        : `Queued for ${to}, by ${via}. It has not arrived yet, and Berth keeps trying.`) + noteLine(note),
  });
});
