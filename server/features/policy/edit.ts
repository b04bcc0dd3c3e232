import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { readInput } from '../../kernel/http/endpoint.ts';
import { choice, flag } from '../../lib/settings/values.ts';
import {
  entryName,
  ordersText,
  type PolicyDocument,
  policyDocument,
  type Rule,
  ruleSchema,
  TIERS,
} from './document.ts';
import { listIn } from './rules/pattern-lists.ts';

/** All but `changes` name only what is to change, so that they leave other people's edits alone. */
export const editInput = {
  changes: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('Replaces whole fields; null gives one back to the configuration file.'),
  set: z
    .strictObject({
      tools: z.record(entryName, choice(TIERS).nullable()).optional(),
      groups: z.record(entryName, flag.nullable()).optional(),
      client_orders: z.record(entryName, z.string().nullable()).optional(),
    })
    .optional()
    .describe('Sets single entries; null drops one.'),
  addRules: z.array(ruleSchema).max(500).optional().describe('One that is there already is not added again.'),
  removeRules: z.array(ruleSchema).max(500).optional().describe('As `edited.rules` gives them.'),
  expected: z
    .strictObject({ orders: ordersText.optional(), client_orders: z.record(entryName, ordersText).optional() })
    .optional()
    .describe('The orders as you last read them, "" for none. If they differ now, the edit is E_CONFLICT.'),
};
type Edit = z.output<z.ZodObject<typeof editInput>>;

const clientOrders = z.object({ orders: ordersText.nullable() });

export function applyEdit(before: PolicyDocument, edit: Edit): PolicyDocument {
  const { changes, set = {}, addRules = [], removeRules = [], expected } = edit;
  requireUnchanged(before, expected);
  for (const rule of addRules) requireSinglePatterns(rule);
  // Checked here, because the document's own check would name the client as the field.
  for (const orders of Object.values(set.client_orders ?? {})) readInput(clientOrders, { orders });

  const base = readInput(policyDocument, merged(before, changes));
  const removed = new Set(removeRules.map(keyOf));
  const kept = base.rules.filter((rule) => !removed.has(keyOf(rule)));
  const known = new Set(kept.map(keyOf));
  return readInput(policyDocument, {
    ...base,
    tools: merged(base.tools, set.tools),
    groups: merged(base.groups, set.groups),
    client_orders: merged(base.client_orders, set.client_orders),
    rules: [...kept, ...addRules.filter((rule) => !known.has(keyOf(rule)))],
  });
}

function merged(entries: object, changes: object | undefined): object {
  return Object.fromEntries(Object.entries({ ...entries, ...changes }).filter(([, value]) => value !== null));
}

/** A rule has no id. Parsing puts its fields in one order, so equal rules have equal JSON. */
function keyOf(rule: Rule): string {
  return JSON.stringify(rule);
}

function requireUnchanged({ orders = '', client_orders }: PolicyDocument, expected: Edit['expected'] = {}): void {
  const changed = (whose: string): BerthError =>
    new BerthError('E_CONFLICT', `Someone has changed the orders for ${whose} meanwhile, so nothing was saved.`);
  if (expected.orders !== undefined && expected.orders !== orders) throw changed('every agent');
  const stored = new Map(Object.entries(client_orders));
  for (const [client, text] of Object.entries(expected.client_orders ?? {})) {
    if ((stored.get(client) ?? '') === text) continue;
    throw text ? changed(client) : new BerthError('E_CONFLICT', `${client} has orders already. Edit those instead.`);
  }
}

function requireSinglePatterns(rule: Rule): void {
  const list = listIn(rule);
  if (!list) return;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    `\`${list}\` would be read as one pattern. Put each pattern on a line of its own. For a comma within a pattern, write \`*\`.`,
  );
}
