import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openInstance } from '../../server/app/instance.ts';
import { settingsIn } from '../../server/app/settings/schema.ts';
import type { JsonSchema } from '../../server/kernel/calls/arguments.ts';
import type { CatalogEntry } from '../../server/kernel/calls/catalog.ts';
import { TOOL_GROUPS } from '../../server/kernel/identity/tool-groups.ts';
import type { Annotations } from '../../server/kernel/tools/tool.ts';
import { createLogger } from '../../server/lib/log/logger.ts';
import { code, page } from './markdown.ts';

const COMMON_ARGUMENTS = ['workspace', 'request_id'];

const RULES = `A tool that works in a workspace also takes \`workspace\`, and one that is not read-only also takes \`request_id\`.
\`?\` marks an optional argument. [Calling Berth](protocol.md) has what holds for all of them.`;

export async function toolReference(): Promise<string> {
  const entries = await allTools();
  const groups = TOOL_GROUPS.flatMap((group) => [
    `## Group ${code(group)}`,
    ...entries.filter(({ tool }) => tool.group === group).flatMap(describeTool),
  ]);
  return page('# Tools', RULES, ...groups);
}

export async function allTools(): Promise<CatalogEntry[]> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-docs-'));
  const settings = settingsIn(folder);
  try {
    const instance = await openInstance(settings, createLogger('error'));
    await instance.close();
    return instance.kernel.catalog.entries;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function describeTool({ tool, arguments: { jsonSchema } }: CatalogEntry): string[] {
  const own = fieldsOf(jsonSchema).filter(({ name }) => !(COMMON_ARGUMENTS.includes(name) && !(name in tool.input)));
  return [
    `### ${tool.name}`,
    `${tool.description} *${traitsOf(tool.annotations)}.*`,
    own
      .map(
        ({ label, schema }) =>
          `- ${code(label)} ${typeOf(schema)}${schema.description ? `: ${schema.description}` : ''}`,
      )
      .join('\n'),
  ];
}

function fieldsOf({
  properties = {},
  required = [],
}: JsonSchema): { name: string; label: string; schema: JsonSchema }[] {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    label: required.includes(name) ? name : `${name}?`,
    schema,
  }));
}

function typeOf(schema: JsonSchema): string {
  if (schema.enum) return `one of ${schema.enum.join(', ')}`;
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (!schema.properties) return schema.type ?? 'any value';
  return code(
    `{${fieldsOf(schema)
      .map(({ label }) => label)
      .join(', ')}}`,
  );
}

function traitsOf({ readOnlyHint, destructiveHint, idempotentHint, openWorldHint }: Annotations): string {
  const effect = readOnlyHint ? 'Read-only' : destructiveHint ? 'Destructive' : 'Additive';
  return [effect, !readOnlyHint && idempotentHint && 'idempotent', openWorldHint && 'reaches outside']
    .filter(Boolean)
    .join(', ');
}
