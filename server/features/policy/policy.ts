import type { Tool } from '../../kernel/tools/tool.ts';
import { isStricter, type PolicyDocument, type Preset, type Rule, type Tier } from './document.ts';
import { presetTier } from './presets.ts';
import { asMeant } from './rules/pattern-lists.ts';

/** What a policy says of a tool before any call's input is known. */
export interface ToolPolicy {
  enabled: boolean;
  tier: Tier;
  /** The rules that can apply to its calls. */
  rules: Rule[];
  /** Why it has this tier, where no entry for the tool says so. */
  reason?: string;
}

const EXEMPT: ToolPolicy = { enabled: true, tier: 'open', rules: [] };

/** The documents that apply in one place, taken together. It never changes: an edit makes a new one. */
export class Policy {
  readonly preset: Preset;
  private readonly byTool = new Map<Tool, ToolPolicy>();

  /** `layers` go from the widest to the nearest. */
  constructor(
    private readonly layers: PolicyDocument[],
    defaultPreset: Preset,
  ) {
    this.preset = this.nearest((layer) => layer.preset) ?? defaultPreset;
  }

  of(tool: Tool): ToolPolicy {
    let known = this.byTool.get(tool);
    if (!known) {
      known = tool.group === 'tasks' ? EXEMPT : this.workOut(tool);
      if (tool.runsCode) known = this.forCode(tool, tool.runsCode.inPlaceOf, known);
      this.byTool.set(tool, known);
    }
    return known;
  }

  get rules(): Rule[] {
    return this.layers.flatMap((layer) => layer.rules);
  }

  isOn(group: string): boolean {
    return this.nearest((layer) => layer.groups[group]) ?? true;
  }

  ordersFor(clientName: string): string | undefined {
    const client = clientName.trim().toLowerCase();
    const texts = this.layers.flatMap(({ orders, client_orders }) => [
      orders,
      Object.hasOwn(client_orders, client) && client_orders[client],
    ]);
    return texts.filter(Boolean).join('\n') || undefined;
  }

  private workOut(tool: Tool): ToolPolicy {
    // A wider layer cannot loosen a nearer preset, so that `open` on the server does not apply in a read-only
    // workspace.
    const lastPreset = this.layers.findLastIndex((layer) => layer.preset);
    const named = this.layers.map(({ tools }) => tools[tool.name] ?? tools[tool.group]);
    const place = named.findLastIndex(Boolean);
    const fromPreset = presetTier(this.preset, tool);
    const fromName = named[place] ?? fromPreset;
    const tier = place < lastPreset && isStricter(fromPreset, fromName) ? fromPreset : fromName;
    const rules = this.rules.filter((rule) => !rule.tool || rule.tool.some((each) => names(each, tool)));
    return { enabled: this.isOn(tool.group), tier, rules: tool.subjects ? rules.map(asMeant) : [] };
  }

  /** Code runs no more freely than a command, unless an owner has given its tool a tier of its own. */
  private forCode(tool: Tool, commandTool: Tool, own: ToolPolicy): ToolPolicy {
    const forCommands = this.of(commandTool);
    const rules = [...own.rules, ...forCommands.rules].filter((rule) => rule.tier !== 'open');
    const placeOf = ({ name }: Tool): number => this.layers.findLastIndex(({ tools }) => tools[name]);
    if (placeOf(tool) >= Math.max(0, placeOf(commandTool))) return { ...own, rules };
    let policy: ToolPolicy = { ...own, rules };
    const raise = (tier: Tier, reason: string): void => {
      if (isStricter(tier, policy.tier)) policy = { ...policy, tier, reason };
    };
    raise(forCommands.tier, `as for ${commandTool.name}`);
    // Code can do what a rule forbids without naming it, so a person decides.
    for (const { command, tier } of rules)
      if (command) raise(tier === 'deny' ? 'ask' : tier, 'its command rules cannot see into code');
    return policy;
  }

  private nearest<Value>(read: (layer: PolicyDocument) => Value | undefined): Value | undefined {
    return this.layers.map(read).findLast((value) => value !== undefined);
  }
}

function names(name: string, tool: Tool): boolean {
  return name === tool.name || name === tool.group;
}
