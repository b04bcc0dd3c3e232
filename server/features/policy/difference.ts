import type { PolicyDocument } from './document.ts';

/** The settings, rules and named entries of one policy that another does not have. */
function onlyIn(document: PolicyDocument, other: PolicyDocument): Record<string, unknown> {
  const entriesOf = (field: 'tools' | 'groups' | 'client_orders'): object =>
    Object.fromEntries(Object.entries(document[field]).filter(([name, value]) => other[field][name] !== value));
  const otherRules = new Set(other.rules.map((rule) => JSON.stringify(rule)));
  const fields = {
    preset: document.preset === other.preset ? '' : document.preset,
    tools: entriesOf('tools'),
    groups: entriesOf('groups'),
    rules: document.rules.filter((rule) => !otherRules.has(JSON.stringify(rule))),
    orders: document.orders === other.orders ? '' : document.orders,
    client_orders: entriesOf('client_orders'),
  } satisfies Record<keyof PolicyDocument, unknown>;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value && Object.keys(value).length > 0));
}

/** An edit as the audit log has it. What was changed is both removed and added. */
export function policyDifference(before: PolicyDocument, after: PolicyDocument): { added: object; removed: object } {
  return { added: onlyIn(after, before), removed: onlyIn(before, after) };
}
