import { z } from 'zod';
import { TOOL_GROUPS } from '../../kernel/identity/tool-groups.ts';
import { choice, flag } from '../../lib/settings/values.ts';

/** From the most lenient to the strictest. */
export const TIERS = ['open', 'notify', 'ask', 'deny'] as const;
export type Tier = (typeof TIERS)[number];

export const PRESETS = ['read-only', 'careful', 'autonomous'] as const;
export type Preset = (typeof PRESETS)[number];

/** Policy cannot switch off `tasks`, because any call can become a task. */
export const SWITCHABLE_GROUPS = TOOL_GROUPS.filter((group) => group !== 'tasks');

export function isStricter(tier: Tier, other: Tier): boolean {
  return TIERS.indexOf(tier) > TIERS.indexOf(other);
}

export const entryName = z.string().trim().toLowerCase().min(1).max(200);
const pattern = z.string().trim().min(1).max(300);
export const ordersText = z.string().trim().max(8000);

function oneOrMore(item: z.ZodString): z.ZodType<string[]> {
  return z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item).min(1).max(100));
}

export const ruleSchema = z
  .strictObject({
    tier: choice(TIERS).describe('`open` lifts the tier of what it matches; the others raise it.'),
    command: oneOrMore(pattern).optional().describe('Command patterns, such as `git push`.'),
    path: oneOrMore(pattern).optional().describe('Path globs, such as `.env` or `deploy/**`.'),
    except: oneOrMore(pattern).optional().describe('Patterns of the same kind that the rule leaves out.'),
    tool: oneOrMore(entryName).optional().describe('Limits the rule to these tools or groups.'),
    changes_only: flag.optional().describe('A path rule that leaves reading alone.'),
    reason: z.string().trim().max(500).optional().describe('Shown to the agent and to whoever approves.'),
  })
  .refine(({ command, path }) => !command !== !path, {
    error: 'expected either `command` or `path`; the tier of a whole tool goes under `tools`',
  })
  .refine(({ command, except = [] }) => !command || ![...command, ...except].some((each) => /[|&;<>'"]/.test(each)), {
    error: 'expected a command pattern of plain words and `*`: it matches one command, after quotes are removed',
  })
  .refine(({ path, except = [] }) => !path || ![...path, ...except].some((each) => /^[!~]/.test(each)), {
    error: 'expected a path that starts with neither `!` nor `~`; exceptions go under `except`',
  });

/** The same in the configuration file and the API, for the server, a template and a workspace. */
export const policyDocument = z.strictObject({
  preset: choice(PRESETS).optional().describe('The tiers to start from: `read-only`, `careful` or `autonomous`.'),
  tools: z
    .record(entryName, choice(TIERS))
    .default({})
    .describe('Tiers by tool or group: `open`, `notify`, `ask`, `deny`.'),
  groups: z.record(entryName, flag).default({}).describe('Switches tool groups on or off.'),
  rules: z.array(ruleSchema).max(500).default([]).describe('Tiers by command or path.'),
  orders: ordersText.optional().describe('Standing orders for every agent.'),
  client_orders: z
    .record(entryName, ordersText)
    .default({})
    .describe('Standing orders by the name of a token or grant.'),
});

export type PolicyDocument = z.output<typeof policyDocument>;
export type Rule = z.output<typeof ruleSchema>;
