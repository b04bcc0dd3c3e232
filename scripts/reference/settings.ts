import { z } from 'zod';
import { sectionsSchema, variablesSchema } from '../../server/app/settings/schema.ts';
import type { JsonSchema } from '../../server/kernel/calls/arguments.ts';
import { code, page, table } from './markdown.ts';

const INTRODUCTION = `Berth reads the environment, then \`.env\` for what that leaves unset. An empty variable is unset. What is
structured goes in \`config/berth.yaml\`; [the example](../../config/berth.example.yaml) shows each section. A wrong or unknown
setting stops the start, and the message names it and its line. Changes take effect at the next start, but
\`env\` and \`templates\` within seconds: the first for new commands, the second for new workspaces. A changed file that
has a mistake is not applied, and the log says why.`;

/** Its default depends on the machine, and its description says how. */
const WITHOUT_FIXED_DEFAULT = 'BERTH_DATA_DIR';

const describe = (schema: z.ZodType): JsonSchema =>
  z.toJSONSchema(schema, { io: 'output', unrepresentable: 'any' }) as JsonSchema;

export function settingsReference(): string {
  const head = ['setting', 'default', 'meaning'];
  const variableDefaults: Record<string, unknown> = {
    ...variablesSchema.parse({}),
    [WITHOUT_FIXED_DEFAULT]: undefined,
  };
  const variables = Object.entries(variablesSchema.shape).map(([name, { description = '' }]) => [
    code(name),
    defaultOf(variableDefaults[name]),
    description,
  ]);
  return page(
    '# Settings',
    INTRODUCTION,
    '## Variables',
    table(head, variables),
    '## The configuration file',
    table(head, withoutRepeats(rowsOf(describe(sectionsSchema), ''))),
  );
}

function rowsOf(schema: JsonSchema, path: string): string[][] {
  const { description, properties = {}, items, additionalProperties: values, anyOf = [] } = schema;
  return [
    ...(path && description ? [[code(path), defaultOf(schema.default), description]] : []),
    ...Object.entries(properties).flatMap(([name, field]) => rowsOf(field, path ? `${path}.${name}` : name)),
    ...(items ? rowsOf(items, `${path}[]`) : []),
    ...(values && typeof values === 'object' ? rowsOf(values as JsonSchema, `${path}.<name>`) : []),
    ...(anyOf as JsonSchema[]).flatMap((choice) => rowsOf(choice, path)),
  ];
}

/** Templates take most of a workspace's settings, which are listed once. */
function withoutRepeats(rows: string[][]): string[][] {
  const lines = new Set(rows.map((row) => row.join()));
  const isRepeat = (row: string[]): boolean =>
    row.join().startsWith('`templates.') && lines.has(row.join().replace('templates', 'workspaces'));
  return rows.flatMap((row) => {
    if (row[0] === code('templates'))
      return [row, [code('templates.<name>'), '', 'Takes every setting of a workspace but `dir`, and these.']];
    return isRepeat(row) ? [] : [row];
  });
}

function defaultOf(value: unknown): string {
  if (Array.isArray(value)) return value.length > 0 ? code(value.join(', ')) : '';
  return value === undefined || typeof value === 'object' ? '' : code(String(value));
}
