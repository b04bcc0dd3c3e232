import type { IncomingMessage, ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasRole, type Role } from '../identity/caller.ts';
import type { Credentials } from '../identity/credentials.ts';

/** Streams, transfers and waiting calls that passed the gate earlier, so that a revocation reaches them too. */
export class OpenRequests {
  private readonly open = new Map<ServerResponse, 'agent' | Role>();

  constructor(private readonly credentials: Credentials) {}

  watch(response: ServerResponse, access: 'agent' | Role): void {
    if (response.destroyed) return;
    this.open.set(response, access);
    response.once('close', () => this.open.delete(response));
  }

  async closeUnwelcome(): Promise<void> {
    // Whoever ended their own access still gets the reply that says so.
    await nextTurn();
    for (const [response, access] of [...this.open]) {
      const isWelcome = await this.isWelcome(response.req, access).catch(() => false);
      if (!isWelcome && !response.writableEnded) response.destroy();
    }
  }

  private async isWelcome(request: IncomingMessage, access: 'agent' | Role): Promise<boolean> {
    if (access === 'agent') return (await this.credentials.agent(request)) !== undefined;
    const member = await this.credentials.person(request);
    return member !== undefined && hasRole(member, access);
  }
}
