import type { Socket } from 'node:net';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { endpoint } from '../../kernel/http/endpoint.ts';
import { acceptWebSocket, requireWebSocket } from '../../kernel/http/websocket.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import { bridgeTerminal, terminalSize } from './bridge.ts';

type Joining = FastifyRequest<{ Params: { workspace: string; id: string } }>;

const RECHECK_MS = 20_000;

interface Dependencies {
  audit: AuditLog;
  credentials: Credentials;
  guard: Guard;
  masking: Masking;
  controlSockets: WeakSet<object>;
}

/** Terminals for people: their own shell, or one attached to an agent's process. What they type is not recorded. */
export const terminalsFeature = defineFeature(
  ({ guard, credentials, controlSockets, audit, masking }: Dependencies) => {
    const open = new Set<Socket>();

    function cutWhenAccessEnds({ raw, params }: Joining): void {
      const { socket } = raw;
      const isAuthorized = async (): Promise<unknown> => {
        const member = await credentials.person(raw);
        return member && guard.workspaceToChange(member, params.workspace);
      };
      if (!controlSockets.has(socket)) guard.watchConnection(socket, { isAuthorized, everyMs: RECHECK_MS });
      open.add(socket);
      socket.once('close', () => open.delete(socket));
    }

    return {
      endpoints: [
        endpoint({
          method: 'POST',
          path: '/api/workspaces/:workspace/terminals',
          access: 'member',
          summary: 'Start a shell on a terminal. A WebSocket to this path and the id joins it',
          input: { workspace: z.string(), ...terminalSize.partial().shape },
          output: z.object({ id: z.string() }),
          async handle({ workspace: name, ...size }, { member }) {
            const workspace = guard.workspaceToChange(member, name);
            const env = await workspace.environmentFor({ member });
            return workspace.call('processes.start', { command: 'exec bash -i', tty: true, env, ...size });
          },
        }),
      ],
      routes(app): void {
        app.get(
          '/api/workspaces/:workspace/terminals/:id',
          { config: { access: 'member', openapi: { summary: 'Join a terminal over a WebSocket', status: 101 } } },
          async (request: Joining, reply) => {
            const { member, params, ip: address } = request;
            const workspace = guard.workspaceToChange(member, params.workspace);
            requireWebSocket(request);
            const id = params.id.slice(0, 100);
            audit.append({
              event: 'terminal.joined',
              member: member.name,
              address,
              workspace: workspace.name,
              detail: id,
            });
            const terminal = await workspace.open('processes.attach', { id });
            if (request.raw.socket.destroyed) return void terminal.stream.destroy();
            request.raw.socket.once('close', () => terminal.stream.destroy());
            cutWhenAccessEnds(request);
            await acceptWebSocket(request, reply, (socket) => bridgeTerminal(socket, workspace, id, terminal, masking));
          },
        );
      },
      close(): void {
        for (const socket of open) socket.destroy();
      },
    };
  },
);
