import { resolve } from 'node:path';
import { OperatorError } from '../../lib/operator-error.ts';
import { readSettingsFile } from '../../lib/settings/text-file.ts';
import { parseConfig } from './config-file.ts';
import { type AppSettings, combineSettings } from './schema.ts';
import { readVariables } from './variables.ts';

/** Reads the environment, then `.env` in `folder`, then the configuration file. */
export function loadSettings(
  environment: NodeJS.ProcessEnv = process.env,
  folder: string = process.cwd(),
): AppSettings {
  const envFile = resolve(folder, '.env');
  const variables = readVariables(environment, envFile);
  const configFile = resolve(folder, variables.BERTH_CONFIG ?? 'config/berth.yaml');
  const config = readSettingsFile(configFile);
  if (config === undefined && variables.BERTH_CONFIG)
    throw new OperatorError(`BERTH_CONFIG: there is no file ${configFile}.`);
  // A misnamed file is an error, because ignoring it would start the server without its policy.
  const misnamed = resolve(folder, 'config/berth.yml');
  if (config === undefined && readSettingsFile(misnamed) !== undefined)
    throw new OperatorError(`${misnamed}: rename it to berth.yaml, or name it in BERTH_CONFIG.`);
  return combineSettings(
    { ...variables, BERTH_DATA_DIR: resolve(folder, variables.BERTH_DATA_DIR) },
    parseConfig(config ?? '', configFile),
    { env: envFile, config: configFile },
  );
}
