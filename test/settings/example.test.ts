import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { sectionsSchema } from '../../server/app/settings/schema.ts';
import { ownBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { refusal } from './support.ts';

const EXAMPLE = join(PROJECT, 'config/berth.example.yaml');
const text = readFileSync(EXAMPLE, 'utf8');

function settingNames(schema: unknown): string[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {} } = schema as { properties?: object };
  return [...Object.keys(properties), ...Object.values(schema).flatMap(settingNames)];
}

test('the example has every section, and names every setting', () => {
  expect(Object.keys(parse(text)).sort()).toEqual(Object.keys(sectionsSchema.shape).sort());
  const names = settingNames(z.toJSONSchema(sectionsSchema, { unrepresentable: 'any' }));
  expect(names).toContain('memory_mb');
  expect(names.filter((name) => !new RegExp(`^[ #-]*${name}:`, 'm').test(text))).toEqual([]);
});

test('a server starts on the example', async () => {
  const berth = await ownBerth({ env: { BERTH_CONFIG: EXAMPLE } }).open();
  expect(await berth.sh('echo $TZ', { workspace: 'site' })).toBe('Europe/Berlin\n');
});

test('every line that .env.example offers is a setting', () => {
  const lines = readFileSync(join(PROJECT, '.env.example'), 'utf8').match(/(?<=^#)[A-Z_]+=.*/gm)!;
  expect(lines.map((line) => refusal({ '.env': line })).filter(Boolean)).toEqual([]);
});
