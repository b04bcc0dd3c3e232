import { VERSION } from '../../lib/version.ts';
import type { Instance } from '../instance.ts';

const ISOLATION = {
  container: 'each in a container',
  bubblewrap: 'sandboxed by bubblewrap',
  none: 'NOT SANDBOXED: commands run as you, on this machine. Install bubblewrap, or use Docker.',
};

export function banner(
  { kernel: { addresses, settings, workspaces }, features }: Instance,
  firstToken: string | undefined,
): string {
  const earlierToken = settings.BERTH_TOKEN
    ? 'the value of BERTH_TOKEN'
    : 'shown at the first start; `berth token create` makes another';
  const lines = [
    `MCP URL     ${addresses.publicUrl}/mcp`,
    `Token       ${firstToken ? `${firstToken}  (shown only this once)` : earlierToken}`,
    ...(addresses.publicUrl === addresses.localUrl ? [] : [`Listening   ${addresses.localUrl}`]),
    `Workspaces  ${ISOLATION[workspaces.runtime.description.isolation]}`,
    `Data        ${settings.BERTH_DATA_DIR}`,
    ...features.flatMap((feature) => feature.banner?.() ?? []),
  ];
  return `\nBerth ${VERSION}\n\n${lines.map((line) => `  ${line}\n`).join('')}\nReady.`;
}
