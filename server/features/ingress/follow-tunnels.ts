import { once } from 'node:events';
import type { Addresses } from '../../kernel/addresses.ts';
import { droppedTunnelRemedy, watchQuickTunnel } from './quick-tunnel.ts';
import type { IngressSettings } from './settings.ts';

/** How long the banner waits for a quick tunnel to connect. */
const FIRST_CONNECTION_MS = 20_000;

interface Dependencies {
  settings: IngressSettings;
  addresses: Addresses;
}

/** Keeps the server's addresses those of its quick tunnels, and prints each change. */
export async function followQuickTunnels({ settings, addresses }: Dependencies, signal: AbortSignal): Promise<void> {
  const first = new EventTarget();
  let bannerShown = false;
  void watchQuickTunnel(settings.BERTH_PREVIEW_TUNNEL_METRICS_URL, signal, {
    connected(origin): void {
      if (origin === addresses.previewUrl) console.log("The previews' tunnel is connected again.");
      addresses.previewUrl = origin;
    },
    lost: () => console.log(`The previews' tunnel has lost its connection. ${droppedTunnelRemedy('preview-tunnel')}`),
  });
  void watchQuickTunnel(settings.BERTH_TUNNEL_METRICS_URL, signal, {
    connected(origin): void {
      const news =
        origin === addresses.publicUrl
          ? 'The tunnel is connected again, at the same address.'
          : `The tunnel has a new address. Give your clients this MCP URL: ${origin}/mcp`;
      addresses.publicUrl = origin;
      if (bannerShown) console.log(news);
      first.dispatchEvent(new Event('connected'));
    },
    lost: () => console.log(`The tunnel has lost its connection. ${droppedTunnelRemedy('quick-tunnel')}`),
  });
  await once(first, 'connected', { signal: AbortSignal.timeout(FIRST_CONNECTION_MS) }).catch(() => {});
  bannerShown = true;
}
