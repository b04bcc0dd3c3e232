import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const SEARCHING_MS = 500;
const WATCHING_MS = 3000;
const ANSWER_TIMEOUT_MS = 5000;
/** cloudflared reconnects now and then, so a gap of a few seconds is not reported. */
const MISSES_UNTIL_LOST = 10;

const answer = z.object({ hostname: z.hostname() });

export interface TunnelListener {
  /** The tunnel carries requests: for the first time, at a new origin, or again after it was lost. */
  connected(origin: string): void;
  lost(): void;
}

export async function watchQuickTunnel(
  metricsUrl: string,
  signal: AbortSignal,
  listener: TunnelListener,
): Promise<void> {
  let announced: string | undefined;
  let misses = 0;
  for (;;) {
    const origin = await connectedOrigin(metricsUrl);
    if (signal.aborted) return;
    misses = origin ? 0 : misses + 1;
    if (origin && origin !== announced) {
      announced = origin;
      listener.connected(origin);
    } else if (announced && misses === MISSES_UNTIL_LOST) {
      announced = undefined;
      listener.lost();
    }
    await sleep(origin ? WATCHING_MS : SEARCHING_MS, undefined, { ref: false });
  }
}

/** `/quicktunnel` names a host whether or not the tunnel is connected, so `/ready` is asked as well. */
async function connectedOrigin(metricsUrl: string): Promise<string | undefined> {
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  try {
    const { hostname } = answer.parse(await (await fetch(`${metricsUrl}/quicktunnel`, { signal })).json());
    const readiness = await fetch(`${metricsUrl}/ready`, { signal });
    await readiness.arrayBuffer();
    return readiness.ok ? `https://${hostname.toLowerCase()}` : undefined;
  } catch {
    // There is no origin while cloudflared starts or restarts.
    return undefined;
  }
}

/** cloudflared retries a tunnel that Cloudflare has dropped for ever, and asks for a new one only when it starts. */
export function droppedTunnelRemedy(service: string): string {
  return `If the network is up, Cloudflare may have dropped it: \`docker compose restart ${service}\` gets a new address.`;
}
