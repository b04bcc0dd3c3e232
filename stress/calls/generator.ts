import type { JsonSchema } from '../../server/kernel/calls/arguments.ts';
import type { Fields } from '../support/client.ts';
import type { Random } from '../support/random.ts';
import { BAD_BY_TYPE } from './values.ts';

/** Values that get a call past the first checks, by argument name or by `tool.argument`. */
export type Plausible = Record<string, unknown[]>;

const TYPES = Object.keys(BAD_BY_TYPE);

/** Makes calls from a tool's schema alone: a plausible one, with a few things then spoilt. */
export class CallGenerator {
  constructor(
    private readonly random: Random,
    private readonly plausible: Plausible,
  ) {}

  /** Later calls use what earlier ones made. */
  remember(name: string, value: unknown): void {
    this.plausible[name] = [value];
  }

  spoiltCall(tool: string, schema: JsonSchema): Fields {
    const args = this.sound(tool, '', schema) as Fields;
    do this.spoil(tool, args, schema);
    while (this.random.chance(0.2));
    return args;
  }

  private sound(tool: string, name: string, { type, properties, required, items, enum: choices }: JsonSchema): unknown {
    const { random, plausible } = this;
    if (choices) return random.pick(choices);
    if (type === 'array') return [this.sound(tool, name, items ?? {})];
    if (properties) {
      const chosen = Object.entries(properties).filter(([field]) => required?.includes(field) || random.chance(0.15));
      return Object.fromEntries(chosen.map(([field, schema]) => [field, this.sound(tool, field, schema)]));
    }
    const known = plausible[`${tool}.${name}`] ?? plausible[name];
    if (known) return random.pick(known);
    if (type === 'object') return {};
    if (type === 'boolean') return random.chance(0.7);
    return type === 'number' || type === 'integer' ? 1 + random.below(20) : `a${random.word()}`;
  }

  private spoil(tool: string, args: Fields, { properties = {} }: JsonSchema): void {
    const { random } = this;
    const names = Object.keys(properties);
    const own = names.filter((name) => name !== 'workspace' && name !== 'request_id');
    if (names.length === 0 || random.chance(0.03)) {
      args[random.pick(['', 'nope', 'toString', 'PATH'])] = this.bad(random.pick(TYPES));
      return;
    }
    const name = random.pick(own.length > 0 && random.chance(0.9) ? own : names);
    if (random.chance(0.05)) delete args[name];
    else args[name] = this.spoilt(tool, name, properties[name] as JsonSchema);
  }

  /** Mostly of the right type, since the wrong one gets no further than validation. */
  private spoilt(tool: string, name: string, schema: JsonSchema): unknown {
    const { random } = this;
    if (!schema.type || random.chance(0.1)) return this.bad(random.pick(TYPES));
    if (schema.items && random.chance(0.7)) return [this.spoilt(tool, name, schema.items)];
    if (!schema.properties || random.chance(0.2)) return this.bad(schema.type);
    return this.spoiltCall(tool, schema);
  }

  private bad(type: string): unknown {
    return this.random.pick(BAD_BY_TYPE[type] ?? [null]);
  }
}
