import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Html, html, sendPage } from '../../../kernel/http/page.ts';
import { type Approvals, decisionInput } from './approvals.ts';
import { describeInput } from './preview.ts';
import type { ApprovalDetail } from './record.ts';

const OUTCOMES = {
  allowed: ['Allowed', 'The call runs, and the agent gets its result.'],
  refused: ['Refused', 'The call did not run, and the agent is told so.'],
  expired: ['Expired', 'Nobody decided in time, and the call did not run.'],
  withdrawn: ['Withdrawn', 'The call was cancelled or the server restarted. It did not run.'],
} as const;

/** An approval's own page. Its URL grants nothing: seeing and deciding need a signed-in person. */
export async function registerApprovalPage(app: FastifyInstance, approvals: Approvals): Promise<void> {
  await app.register(import('@fastify/formbody'));
  const options = { config: { access: 'member' } } as const;
  const form = z.object(decisionInput);

  app.get<{ Params: { id: string } }>('/approvals/:id', options, ({ member, params }, reply) =>
    explainingErrors(reply, async () => {
      const approval = await approvals.show(member, params.id);
      if (approval.status === 'pending')
        return sendPage(reply, { title: 'Allow this call?', body: question(approval) });
      const [title, meaning] = OUTCOMES[approval.status];
      const body = html`${asker(approval)}<pre>${approval.summary}</pre>
<p>${approval.decidedBy && `Decided by ${approval.decidedBy}. `}${meaning}</p>
${approval.reason && html`<p class="muted">Reason: ${approval.reason}</p>`}`;
      return sendPage(reply, { title, body });
    }),
  );

  app.post<{ Params: { id: string } }>('/approvals/:id', options, ({ member, params, body }, reply) =>
    explainingErrors(reply, async () => {
      const answer = form.safeParse(body).data;
      if (!answer) throw new BerthError('E_INVALID_ARGUMENT', 'Go back, and choose one of the three buttons.');
      const { id } = approvals.decide(member, params.id, answer.decision, answer.reason);
      return reply.redirect(`/approvals/${id}`, 303);
    }),
  );
}

async function explainingErrors(reply: FastifyReply, respond: () => Promise<FastifyReply>): Promise<FastifyReply> {
  try {
    return await respond();
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    const status = { E_NOT_FOUND: 404, E_CONFLICT: 409 }[error.code as string] ?? 400;
    return sendPage(reply, { title: 'Nothing was decided', body: html`<p>${error.message}</p>` }, status);
  }
}

function asker({ client, member, tool, workspace }: ApprovalDetail): Html {
  return html`<p><b>${tool}</b>${workspace && html` in <b>${workspace}</b>`}, from ${member}'s agent <b>${client}</b></p>`;
}

function coloured(diff: string): (Html | string)[] {
  return diff.split(/(?<=\n)/).map((line) => {
    if (/^(\+\+\+ b|--- a)\//.test(line)) return line;
    if (line.startsWith('+')) return html`<ins>${line}</ins>`;
    return line.startsWith('-') ? html`<del>${line}</del>` : line;
  });
}

function question(approval: ApprovalDetail): Html {
  const { preview, input = {}, why, alwaysCovers } = approval;
  // Only a diff's arguments are folded away. A command's stay visible, because they change what it does.
  const isFolded = preview?.kind === 'diff';
  return html`${asker(approval)}<p class="muted">${why}</p>
${preview && html`<pre>${isFolded ? coloured(preview.text) : preview.text}</pre>`}
<details ${isFolded ? '' : 'open'}><summary>Exact input</summary><pre>${describeInput(input)}</pre></details>
<form method="post"><button name="decision" value="once">Allow once</button><button class="secondary" name="decision" value="always">Always allow</button>
<p class="muted">Always covers ${alwaysCovers}.</p></form>
<form method="post"><label>Reason, for the agent<textarea name="reason" rows="2" maxlength="2000"></textarea></label>
<button class="secondary" name="decision" value="refuse">Refuse</button></form>`;
}
