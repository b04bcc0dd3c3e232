import type { CatalogEntry } from '../../../server/kernel/calls/catalog.ts';

/** For fields that take less than their schema says. A probe that is refused as invalid fails the test, so none is forgotten. */
const BY_NAME = {
  path: 'note.txt',
  patch: '*** Begin Patch\n*** Add File: added.txt\n+text\n*** End Patch',
  token: 'ntn_0123456789abcdefghijklmnopqrstuvwxyz',
  pageId: '0123456789abcdef0123456789abcdef',
  source: '0123456789abcdef0123456789abcdef',
  port: 3000,
};

/** A value that a JSON Schema accepts, with no more in it than is required. */
export function sampleOf(schema: any, name = ''): any {
  if (name in BY_NAME) return BY_NAME[name];
  if (schema.anyOf) return sampleOf(schema.anyOf[0]);
  if (schema.enum) return schema.enum[0];
  switch (schema.type) {
    case 'object':
      return Object.fromEntries((schema.required ?? []).map((key) => [key, sampleOf(schema.properties[key], key)]));
    case 'array':
      return [sampleOf(schema.items)];
    case 'integer':
    case 'number':
      return Math.max(1, schema.minimum ?? 1);
    case 'boolean':
      return true;
    default:
      return 'sample';
  }
}

export function argumentsFor({ tool, arguments: { jsonSchema } }: CatalogEntry, workspace: string, given = {}) {
  return {
    ...sampleOf(jsonSchema),
    ...('text' in tool.input && { text: 'sample' }),
    ...(tool.usesWorkspace && { workspace }),
    ...given,
  };
}
