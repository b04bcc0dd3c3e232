import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { holdsTooManyValues, MAX_JSON_VALUES } from '../../../sandbox-image/protocol/json.ts';
import { nearestName } from '../../lib/nearest-name.ts';
import type { Tool, ToolInput } from '../tools/tool.ts';

export interface JsonSchema {
  type?: string;
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  enum?: unknown[];
  default?: unknown;
  [keyword: string]: unknown;
}

export interface Arguments {
  input: ToolInput;
  workspace?: string;
  requestId?: string;
}

/** For names, paths and the like, which are checked, compared and quoted while every other call waits. */
export const LONGEST_SHORT_TEXT = 1_000_000;
/** Arguments that carry content, and may fill a request. */
const CONTENT =
  /(^|\.)(content|patch|old_string|new_string|stdin|text|value|body|script|prompt|goal|constraints\.\d+|decisionDetails)\.$/;
const MAX_ISSUES = 5;
const UNLISTED_KEYWORDS = [
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'pattern',
  'propertyNames',
];

/** A tool's arguments: as advertised, and as read from what models really send. */
export class ArgumentReader {
  readonly jsonSchema: JsonSchema;
  private readonly schema: z.ZodType<ToolInput>;

  constructor(private readonly tool: Tool) {
    this.schema = z.object({
      ...tool.input,
      ...(tool.usesWorkspace && { workspace: z.string().optional() }),
      ...(!tool.annotations.readOnlyHint && { request_id: z.string().max(200).optional() }),
    });
    const { $schema: _dialect, ...jsonSchema } = z.toJSONSchema(this.schema, { io: 'input', override: simplify });
    this.jsonSchema = jsonSchema as JsonSchema;
  }

  read(given: unknown): Arguments {
    const normalised = this.normalise(given ?? {}, this.jsonSchema, '');
    const parsed = this.schema.safeParse(normalised);
    if (!parsed.success) {
      // The input is parsed again with these options only after a failure, because they slow parsing down.
      const { issues } = this.schema.safeParse(normalised, { reportInput: true }).error ?? parsed.error;
      throw this.invalid(issues.slice(0, MAX_ISSUES).map(describeIssue).join('; '));
    }
    const { workspace, request_id, ...input } = parsed.data as ToolInput & { workspace?: string; request_id?: string };
    return { input, workspace: workspace || undefined, requestId: request_id || undefined };
  }

  /** Recurses along the schema, never along the value, so deep input costs nothing. */
  private normalise(given: unknown, schema: JsonSchema, path: string): unknown {
    const value = typeof given === 'string' && schema.type && schema.type !== 'string' ? decode(given, schema) : given;
    if (typeof value === 'string' && value.length > LONGEST_SHORT_TEXT && !CONTENT.test(path)) {
      throw new BerthError(
        'E_TOO_LARGE',
        `${this.tool.name}: "${path.slice(0, -1) || 'arguments'}" has ${value.length} characters, far more than it takes. Long content belongs in a file.`,
      );
    }
    const { items, properties } = schema;
    if (Array.isArray(value))
      return items ? value.map((item, index) => this.normalise(item, items, `${path}${index}.`)) : value;
    if (!properties || typeof value !== 'object' || value === null) return value;
    const fields: Record<string, unknown> = {};
    for (const [name, field] of Object.entries(value)) {
      if (!Object.hasOwn(properties, name)) {
        const known = Object.keys(properties);
        const advice =
          known.length > 0
            ? `The nearest is "${nearestName(name, known)}"; known are ${known.join(', ')}`
            : 'It takes none';
        throw this.invalid(`there is no argument "${path}${name.slice(0, 100)}". ${advice}`);
      }
      if (field !== null) fields[name] = this.normalise(field, properties[name] as JsonSchema, `${path}${name}.`);
    }
    return fields;
  }

  private invalid(problem: string): BerthError {
    return new BerthError('E_INVALID_ARGUMENT', `${this.tool.name}: ${problem}.`);
  }
}

/** Reads a string that stands for another type. What cannot be read is left for the schema to refuse by name. */
function decode(text: string, { type, items }: JsonSchema): unknown {
  if (holdsTooManyValues(text))
    throw new BerthError('E_TOO_LARGE', `An argument may hold ${MAX_JSON_VALUES} JSON values. Send it in parts.`);
  try {
    return JSON.parse(type === 'boolean' ? text.toLowerCase() : text);
  } catch {
    const isLoneItem = type === 'array' && items?.type === 'string' && !text.trimStart().startsWith('[');
    return isLoneItem ? [text] : text;
  }
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const name = issue.path.join('.').slice(0, 200) || 'arguments';
  if (issue.code === 'invalid_type' && issue.input === undefined) return `"${name}" is required`;
  return `"${name}": ${issue.message}`;
}

/** Drops schema keywords that tell a model little, or that some clients refuse. Input is still checked against them. */
function simplify({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  for (const keyword of UNLISTED_KEYWORDS) delete jsonSchema[keyword];
}
