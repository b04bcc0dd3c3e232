import type { RuntimeDescription } from '../../kernel/workspaces/runtime.ts';
import { BUNDLES_FOLDER } from '../bundle.ts';
import { WORKSPACES_FOLDER } from '../folders/layout.ts';

/** The folders in the data folder that mounts come from. */
export const DATA_ENTRIES = [WORKSPACES_FOLDER, BUNDLES_FOLDER];

export function dockerDescription(enforcesLimits: boolean): RuntimeDescription {
  return { name: 'docker', isolation: 'container', enforcesLimits, grantsRoot: true };
}

export const CHECK_NAMES = ['engine', 'image', 'mounts'];
