import { z } from 'zod';
import type { Guard } from '../../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../../kernel/http/endpoint.ts';
import type { Member } from '../../../kernel/identity/caller.ts';
import { EVERY_WORKSPACE, PUSH_TIERS, pushRules, type RuleStore } from './rules.ts';

const workspace = z.string().optional().describe('Absent: the rules of every workspace.');
const rulesView = z.object({ rules: pushRules, edited: pushRules.partial() });

export const ruleEndpoints = defineEndpoints(({ guard, rules }: { guard: Guard; rules: RuleStore }) => {
  const placeOf = (member: Member, name: string | undefined): string =>
    name === undefined ? EVERY_WORKSPACE : guard.workspaceToView(member, name).id;
  const view = (place: string): z.output<typeof rulesView> => ({
    rules: rules.inForce(place),
    edited: rules.edited(place),
  });
  return [
    endpoint({
      method: 'GET',
      path: '/api/git/rules',
      access: 'viewer',
      summary: 'The push rules in force, and those of them that were set in this place',
      input: { workspace },
      output: rulesView,
      handle: (input, { member }) => view(placeOf(member, input.workspace)),
    }),
    endpoint({
      method: 'PATCH',
      path: '/api/git/rules',
      access: 'owner',
      summary: 'Changes push rules, for every workspace or for one',
      input: {
        workspace,
        changes: z
          .partialRecord(pushRules.keyof(), z.enum(PUSH_TIERS).nullable())
          .describe('Null takes a change back.'),
      },
      output: rulesView,
      handle(input, { member }) {
        const place = placeOf(member, input.workspace);
        rules.change(place, input.changes);
        return view(place);
      },
    }),
  ];
});
