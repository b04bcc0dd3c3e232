import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const SEARCHING_MS = 500;
const WATCHING_MS = 3000;
const ANSWER_TIMEOUT_MS = 5000;

const answer = z.object({ hostname: z.hostname() });

/** Reports a quick tunnel's origin, and again each time that a restart of cloudflared changes it. */
export async function watchQuickTunnel(
  metricsUrl: string,
  signal: AbortSignal,
  learnt: (origin: string) => void,
): Promise<void> {
  let known: string | undefined;
  while (!signal.aborted) {
    const origin = await originOf(metricsUrl);
    if (origin !== undefined && origin !== known && !signal.aborted) {
      known = origin;
      learnt(origin);
    }
    await sleep(known ? WATCHING_MS : SEARCHING_MS, undefined, { ref: false });
  }
}

async function originOf(metricsUrl: string): Promise<string | undefined> {
  try {
    const reply = await fetch(`${metricsUrl}/quicktunnel`, { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
    return `https://${answer.parse(await reply.json()).hostname.toLowerCase()}`;
  } catch {
    // There is no origin while cloudflared starts or restarts.
    return undefined;
  }
}
