import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { EgressSettings } from './settings.ts';

type NetworkMode = EgressSettings['BERTH_NETWORK'];

/** Without a sandbox a workspace has the machine's network, whatever its settings say. */
export function modeInForce({ description }: Runtime, { definition }: Workspace): NetworkMode {
  return description.isolation === 'none' ? 'full' : definition.settings.network;
}

export function usesProxy(mode: NetworkMode): boolean {
  return mode === 'public' || mode === 'allowlist';
}

/**
 * Refuses a mode stricter than `public` that the runtime cannot enforce, because whoever chose it relies on it. For
 * `public`, the default, the banner says what applies.
 */
export function refuseUnenforceableModes({ description }: Runtime, settings: EgressSettings): void {
  if (description.isolation !== 'none' || settings.BERTH_ALLOW_UNSANDBOXED) return;
  const owned = [...Object.values(settings.workspaces), ...Object.values(settings.templates)];
  const modes = [settings.BERTH_NETWORK, ...owned.map(({ network }) => network)];
  const strict = modes.find((mode) => mode === 'allowlist' || mode === 'none');
  if (!strict) return;
  throw new OperatorError(
    `The network mode ${strict} cannot be enforced without bubblewrap. Install bubblewrap, use Docker, or accept an open network with BERTH_ALLOW_UNSANDBOXED=true.`,
  );
}
