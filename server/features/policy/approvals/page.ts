import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { errnoOf } from '../../../../sandbox-image/protocol/errors.ts';
import { field, problemNotice } from '../../../kernel/http/forms.ts';
import { type Html, html, type Page, sendPage } from '../../../kernel/http/page.ts';
import { InvalidInput } from '../../../lib/invalid-input.ts';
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

  app.get<{ Params: { id: string } }>('/approvals/:id', options, async ({ member, params }, reply) =>
    sendPage(reply, pageOf(await approvals.show(member, params.id))),
  );

  app.post<{ Params: { id: string } }>('/approvals/:id', options, async ({ member, params: { id }, body }, reply) => {
    const answer = form.safeParse(body);
    if (!answer.success) {
      const { explanation } = new InvalidInput(answer.error);
      return sendPage(reply, pageOf(await approvals.show(member, id), explanation, field(body, 'reason')), 400);
    }
    const { decision, reason } = answer.data;
    try {
      approvals.decide(member, id, decision, reason);
    } catch (error) {
      if (errnoOf(error) !== 'E_CONFLICT') throw error;
      // The same answer sent again is no failure. Any other is told what was decided instead.
      const over = await approvals.show(member, id);
      const isRepeat = over.decidedBy === member.name && (over.status === 'refused') === (decision === 'refuse');
      if (!isRepeat) return sendPage(reply, pageOf(over, 'Your answer came too late, and changed nothing.'), 409);
    }
    return reply.redirect(`/approvals/${id}`, 303);
  });
}

function pageOf(approval: ApprovalDetail, problem?: string, typedReason = ''): Page {
  if (approval.status === 'pending')
    return { title: 'Allow this call?', body: html`${problemNotice(problem)}${question(approval, typedReason)}` };
  const [title, meaning] = OUTCOMES[approval.status];
  const body = html`${problemNotice(problem)}${asker(approval)}<pre>${approval.summary}</pre>
<p>${approval.decidedBy && `Decided by ${approval.decidedBy}. `}${meaning}</p>
${approval.reason && html`<p class="muted">Reason: ${approval.reason}</p>`}`;
  return { title, body };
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

function question(approval: ApprovalDetail, typedReason: string): Html {
  const { preview, input = {}, why, alwaysCovers } = approval;
  // Only a diff's arguments are folded away. A command's stay visible, because they change what it does.
  const isFolded = preview?.kind === 'diff';
  return html`${asker(approval)}<p class="muted">${why}</p>
${preview && html`<pre>${isFolded ? coloured(preview.text) : preview.text}</pre>`}
<details ${isFolded ? '' : 'open'}><summary>Exact input</summary><pre>${describeInput(input)}</pre></details>
<form method="post"><button name="decision" value="once">Allow once</button><button class="secondary" name="decision" value="always">Always allow</button>
<p class="muted">Always covers ${alwaysCovers}.</p></form>
<form method="post"><label>Reason, for the agent<textarea name="reason" rows="2">${typedReason}</textarea></label>
<button class="secondary" name="decision" value="refuse">Refuse</button></form>`;
}
