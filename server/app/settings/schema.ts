import { join } from 'node:path';
import { z } from 'zod';
import { kernelVariables, type Settings } from '../../kernel/settings/settings.ts';
import { type WorkspaceSections, workspaceSchemas } from '../../kernel/settings/workspaces.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';
import type { Intersection } from '../../lib/types.ts';
import { runtimeVariables } from '../../runtimes/settings.ts';
import { type FEATURES, MANIFESTS } from '../features.ts';

type Manifest = (typeof FEATURES)[number];
type Declared<Key extends string> = Intersection<
  Manifest extends infer Each
    ? Each extends Record<Key, infer Shape extends z.ZodRawShape>
      ? SettingsOf<Shape>
      : never
    : never
>;

type Variables = SettingsOf<typeof kernelVariables & typeof runtimeVariables> & Declared<'variables'>;
type Sections = WorkspaceSections & Declared<'sections'>;
export type AppSettings = Settings & Variables & Sections;

function declared(key: 'variables' | 'sections' | 'workspaceSettings'): z.ZodRawShape {
  return Object.assign({}, ...MANIFESTS.map((manifest) => manifest[key]));
}

const workspace = workspaceSchemas(declared('workspaceSettings'));

/** Environment variables, also read from `.env`. */
export const variablesSchema = z.strictObject({ ...kernelVariables, ...runtimeVariables, ...declared('variables') });

/** The sections of the configuration file. */
export const sectionsSchema = z.strictObject({ ...workspace.sections, ...declared('sections') });

/** Joins what the two schemas have parsed. */
export function combineSettings(
  variables: z.output<typeof variablesSchema>,
  sections: z.output<typeof sectionsSchema>,
  sourceFiles: Settings['sourceFiles'],
): AppSettings {
  return { ...variables, ...sections, workspaceDefaults: workspace.defaults, sourceFiles } as AppSettings;
}

/** Settings that come from no file, for an instance that is opened only to be described. */
export function settingsIn(folder: string, variables: Record<string, string> = {}): AppSettings {
  const parsed = variablesSchema.parse({ ...variables, BERTH_DATA_DIR: join(folder, 'data') });
  return combineSettings(parsed, sectionsSchema.parse({}), {
    env: join(folder, '.env'),
    config: join(folder, 'berth.yaml'),
  });
}
