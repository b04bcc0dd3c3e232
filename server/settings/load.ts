import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse as parseEnvFile } from 'dotenv';
import { parse as parseYaml } from 'yaml';
import type { z } from 'zod';
import { messageOf } from '../../sandbox-image/protocol/errors.ts';
import { OperatorError } from '../operator-error.ts';
import { type Settings, sectionsSchema, variablesSchema } from './schema.ts';

/** Reads the environment, then `.env` in `folder`, then the configuration file. */
export function loadSettings(environment: NodeJS.ProcessEnv = process.env, folder: string = process.cwd()): Settings {
  const envFile = resolve(folder, '.env');
  const fromFile = existsSync(envFile) ? parseEnvFile(readFileSync(envFile)) : {};
  const given = [...Object.entries(fromFile), ...Object.entries(environment)]
    .map(([name, value]) => [name, value?.trim()] as const)
    .filter(([name, value]) => value && (name.startsWith('BERTH_') || name in variablesSchema.shape));
  const variables = check(variablesSchema, Object.fromEntries(given));

  const configFile = resolve(folder, variables.BERTH_CONFIG ?? 'config/berth.yaml');
  const sections = check(
    sectionsSchema,
    variables.BERTH_CONFIG || existsSync(configFile) ? readConfig(configFile) : {},
  );
  return {
    ...variables,
    ...sections,
    BERTH_DATA_DIR: resolve(folder, variables.BERTH_DATA_DIR),
    sourceFiles: { env: envFile, config: configFile },
  };
}

function readConfig(file: string): unknown {
  try {
    return parseYaml(readFileSync(file, 'utf8')) ?? {};
  } catch (error) {
    throw new OperatorError(`${file}: ${messageOf(error)}`);
  }
}

function check<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new OperatorError(
    parsed.error.issues.map((issue) => `${issue.path.join('.') || 'Settings'}: ${issue.message}`).join('\n'),
  );
}
