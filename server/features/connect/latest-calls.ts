import type { Logger } from 'pino';
import { z } from 'zod';
import type { Call } from '../../kernel/calls/call.ts';
import type { Events } from '../../kernel/events.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';

const FIRST_CALL_KEY = 'first-call';
const MAX_AGENTS = 1000;

const latestCall = z.object({ tokenId: z.string(), client: z.string(), tool: z.string(), at: z.string() });
const agentsView = z.object({
  firstCallAt: z.string().nullable().describe("Of anybody's agent, ever."),
  agents: z.array(latestCall).describe('Your own that have called since the server started, latest first.'),
});
export type AgentsView = z.output<typeof agentsView>;

interface Dependencies {
  log: Logger;
  keyValues: KeyValueStore;
  events: Events;
}

/** Each token's latest call, which shows a person who is setting up a client that it works. */
export class LatestCalls {
  /** The latest is last. */
  private readonly byToken = new Map<string, { memberId: string; client: string; tool: string; at: number }>();
  private firstCallAt: string | undefined;

  constructor(private readonly deps: Dependencies) {
    this.firstCallAt = deps.keyValues.get(FIRST_CALL_KEY);
    deps.events.on('call.started', (call) => this.note(call));
  }

  private note({ caller, tool }: Call): void {
    // A token with only the `info` group is not counted as an agent, because it is a check such as `berth doctor`
    // makes.
    if (caller.scope.groups?.every((group) => group === 'info')) return;
    this.firstCallAt ??= this.noteFirstCall();
    this.byToken.delete(caller.id);
    this.byToken.set(caller.id, { memberId: caller.member.id, client: caller.name, tool: tool.name, at: Date.now() });
    if (this.byToken.size > MAX_AGENTS) this.byToken.delete(this.byToken.keys().next().value as string);
  }

  of(member: Member): AgentsView {
    return {
      firstCallAt: this.firstCallAt ?? null,
      agents: [...this.byToken]
        .filter(([, { memberId }]) => memberId === member.id)
        .map(([tokenId, call]) => ({ ...call, tokenId, at: new Date(call.at).toISOString() }))
        .reverse(),
    };
  }

  private noteFirstCall(): string {
    const now = new Date().toISOString();
    try {
      this.deps.keyValues.set(FIRST_CALL_KEY, now);
    } catch (error) {
      // The failure is only logged, so that a full disk does not fail the call.
      this.deps.log.warn({ err: error }, 'The time of the first call was not saved');
    }
    return now;
  }
}

export const latestCallsEndpoint = defineEndpoints((latestCalls: LatestCalls) => {
  return endpoint({
    method: 'GET',
    path: '/api/agents',
    access: 'viewer',
    summary: 'Give the latest call of each of your agents',
    input: {},
    output: agentsView,
    handle: (_input, { member }) => latestCalls.of(member),
  });
});
