import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import type { Cluster } from './cluster.ts';
import { LABELS } from './names.ts';
import { disruptionOf, hasStarted, isOnLostNode } from './pod-state.ts';

const RETRY_MS = 3000;
/** The API server ends a watch after this long, so one that is silent for longer is dead. */
const WATCH_SECONDS = 1800;

/** Watches workspaces' pods, since an evicted one is gone, with its reason, before the next call could look. */
export class Incidents {
  private readonly untold = new Map<string, string>();
  /** By workspace id, the uid of the last pod that had an incident. */
  private readonly noted = new Map<string, string | undefined>();
  private readonly links = new Map<string, Duplex>();
  private isFollowing = false;

  constructor(private readonly cluster: Cluster) {}

  /** Goes on for the life of the process, and does not keep it alive. */
  follow(): void {
    if (this.isFollowing) return;
    this.isFollowing = true;
    void (async () => {
      for (;;) {
        // Calls report an outage themselves.
        await this.watch().catch(() => {});
        await delay(RETRY_MS, undefined, { ref: false });
      }
    })();
  }

  note(pod: V1Pod): void {
    const id = pod.metadata?.labels?.[LABELS.workspace] as string;
    if (hasStarted(pod) && isOnLostNode(pod)) this.links.get(id)?.destroy();
    const disruption = disruptionOf(pod);
    if (!disruption || this.noted.get(id) === pod.metadata?.uid) return;
    this.noted.set(id, pod.metadata?.uid);
    this.untold.set(id, disruption);
  }

  about(id: string): string | undefined {
    return this.untold.get(id);
  }

  take(id: string): string | undefined {
    const incident = this.untold.get(id);
    this.untold.delete(id);
    return incident;
  }

  /** A lost node closes no connection, so calls on its links would each wait for their whole time limit. */
  cutAtLoss(id: string, link: Duplex): Duplex {
    this.links.set(id, link);
    return link.once('close', () => this.links.get(id) === link && this.links.delete(id));
  }

  /** The client library's own `Watch` would keep a command from exiting. */
  private async watch(): Promise<void> {
    const query = `watch=true&timeoutSeconds=${WATCH_SECONDS}&labelSelector=${LABELS.role}%3Dworkspace`;
    const { url, options } = await this.cluster.request(`pods?${query}`);
    const request = get(url, { ...options, signal: AbortSignal.timeout((WATCH_SECONDS + 30) * 1000) });
    request.on('socket', (socket) => socket.unref()).on('error', () => {});
    try {
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      if (response.statusCode !== 200) return;
      for await (const line of createInterface(response)) {
        const { type, object } = JSON.parse(line);
        if (type !== 'ERROR') this.note(object);
      }
    } finally {
      request.destroy();
    }
  }
}
