import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { portNumber } from '../../../sandbox-image/protocol/ports.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { type FarEnd, portEnd, programEnd } from './far-end.ts';
import type { HostAuthority } from './ssh/authority.ts';

/** One kind of channel. Its name is the end of its route, and its event in the audit log. */
export interface Door<Request> {
  name: string;
  summary: string;
  /** The client's first message. */
  request: z.ZodType<Request>;
  /** What of the request the audit log gets. */
  audited(request: Request): object;
  open(request: Request, workspace: Workspace, member: Member): Promise<FarEnd>;
}

export const commandInput = {
  command: z.string().min(1).describe('Run by bash, with no terminal.'),
  cwd: z.string().max(4096).optional(),
  env: z.record(z.string(), z.string()).optional(),
};

const execRequest = z.strictObject(commandInput);

export const execDoor: Door<z.output<typeof execRequest>> = {
  name: 'exec',
  summary: 'Run a command over a WebSocket, with its input and output as bytes',
  request: execRequest,
  audited: (request) => request,
  async open(request, workspace, member): Promise<FarEnd> {
    const env = await workspace.environmentFor({ member }, request.env);
    return programEnd(
      workspace,
      await workspace.open('remote.exec', { ...request, env, name: `exec (${member.name})` }),
    );
  },
};

export const forwardDoor: Door<{ port: number }> = {
  name: 'forward',
  summary: "Connect to one of a workspace's ports over a WebSocket",
  request: z.strictObject({ port: portNumber }),
  audited: (request) => request,
  open: async (request, workspace) => portEnd(workspace, await workspace.open('ports.dial', request)),
};

/** The pattern keeps options and further lines out of the server's list of keys. */
const publicKey = z.string().regex(/^ssh-ed25519 [A-Za-z0-9+/]{68}$/, { error: 'expected an Ed25519 public key' });

export function sshDoor(authority: HostAuthority): Door<{ publicKey: string; authority: string }> {
  return {
    name: 'ssh',
    summary: 'Carry an SSH connection over a WebSocket',
    request: z.strictObject({ publicKey, authority: publicKey }),
    audited: () => ({}),
    async open(request, workspace, member): Promise<FarEnd> {
      if (request.authority !== authority.publicKey()) {
        throw new BerthError(
          'E_CONFLICT',
          'Your SSH configuration was written for another Berth. Run `berth ssh-config` again.',
        );
      }
      const session = {
        ...authority.issue(workspace.name),
        publicKey: request.publicKey,
        env: await workspace.environmentFor({ member }),
        name: `ssh (${member.name})`,
      };
      return programEnd(workspace, await workspace.open('remote.ssh', session));
    },
  };
}
