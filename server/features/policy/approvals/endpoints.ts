import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { defineEndpoints, endpoint } from '../../../kernel/http/endpoint.ts';
import { pollInput, pollOutput } from '../../../kernel/http/long-poll.ts';
import type { Member } from '../../../kernel/identity/caller.ts';
import { flag } from '../../../lib/settings/values.ts';
import type { PolicyServices } from '../enforcer.ts';
import { type Allowance, allowanceSchema } from './allowances.ts';
import { decisionInput } from './approvals.ts';
import { approvalDetailSchema, approvalSchema, concerns } from './record.ts';

export const approvalEndpoints = defineEndpoints(({ deps, approvals, allowances }: PolicyServices) => {
  const id = z.string().trim();
  const allowancesOf = (member: Member): Allowance[] =>
    allowances
      .all()
      .filter((each) => concerns(deps, member, each))
      .map(({ record }) => record);
  return [
    endpoint({
      method: 'GET',
      path: '/api/approvals',
      access: 'viewer',
      summary: 'Lists the calls that wait for approval, or with a cursor waits until that list changes',
      input: { all: flag.default(false).describe('Adds those that are over.'), ...pollInput },
      output: z.object({ approvals: z.array(approvalSchema), ...pollOutput }),
      async handle(input, { member, request }) {
        const before = { approvals: approvals.list(member, input.all), cursor: approvals.changes.cursor };
        if (input.cursor !== before.cursor || !(await approvals.changes.wait(deps, request, input))) return before;
        return { approvals: approvals.list(member, input.all), cursor: approvals.changes.cursor };
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/approvals/:id',
      access: 'member',
      summary: 'Shows an approval; while it waits, with the exact input and its command or diff',
      input: { id },
      output: approvalDetailSchema,
      handle: (input, { member }) => approvals.show(member, input.id),
    }),
    endpoint({
      method: 'POST',
      path: '/api/approvals/:id',
      access: 'member',
      summary: 'Allows a call once or always, or refuses it with a reason that the agent receives',
      input: { id, ...decisionInput },
      output: approvalSchema,
      handle: (input, { member }) => approvals.decide(member, input.id, input.decision, input.reason),
    }),
    endpoint({
      method: 'GET',
      path: '/api/allowances',
      access: 'viewer',
      summary: 'Lists what people have chosen to always allow',
      input: {},
      output: z.object({ allowances: z.array(allowanceSchema) }),
      handle: (_input, { member }) => ({ allowances: allowancesOf(member) }),
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/allowances/:id',
      access: 'member',
      summary: 'Makes what was always allowed need approval again',
      input: { id },
      output: allowanceSchema,
      handle(input, { member }) {
        const found = allowancesOf(member).find((each) => each.id === input.id);
        if (!found) {
          throw new BerthError(
            'E_NOT_FOUND',
            'There is no such allowance for you. "berth approvals always" lists them.',
          );
        }
        allowances.remove(found.id);
        return found;
      },
    }),
  ];
});
