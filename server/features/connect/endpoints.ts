import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { AGENT_INSTRUCTIONS } from './agent-instructions.ts';
import { CLIENT_NAMES, CLIENTS, type ClientGuide, OTHER_CLIENT } from './clients.ts';
import type { ConnectSettings } from './settings.ts';

const clientsView = z.object({
  clients: z.array(z.object({ name: z.string(), title: z.string(), takesToken: z.boolean() })),
  instructions: z.string().describe("Text for an agent's own instructions."),
});

export const clientsEndpoint = defineEndpoints(() => {
  return endpoint({
    method: 'GET',
    path: '/api/clients',
    access: 'viewer',
    summary: 'List the MCP clients for which `POST /api/connect` has steps',
    input: {},
    output: clientsView,
    handle: () => ({
      clients: Object.entries(CLIENTS).map(([name, client]) => ({ name, ...client })),
      instructions: AGENT_INSTRUCTIONS,
    }),
  });
});

const guide = z.object({
  client: z.string(),
  url: z.string(),
  token: z.object({ id: z.string(), name: z.string(), secret: z.string() }).optional(),
  steps: z.array(z.string()),
  warnings: z.array(z.string()),
});
interface Dependencies {
  settings: ConnectSettings;
  addresses: Addresses;
  tokens: Tokens;
  guard: Guard;
}

export const connectEndpoint = defineEndpoints((deps: Dependencies) => {
  return endpoint({
    method: 'POST',
    path: '/api/connect',
    access: 'viewer',
    summary: 'Says what to paste into a client, with a new token if it takes one',
    input: {
      client: z.enum([...CLIENT_NAMES, 'other']),
      workspace: z.string().optional(),
      newToken: z.boolean().default(true),
    },
    output: guide,
    handle({ client: name, workspace: asked, newToken }, { member }) {
      const { addresses, settings, tokens, guard } = deps;
      const client: ClientGuide = name === 'other' ? OTHER_CLIENT : CLIENTS[name];
      if (settings.BERTH_INGRESS === 'quick-tunnel' && addresses.publicUrl === addresses.localUrl && client.isHosted)
        throw new BerthError('E_BUSY', 'The quick tunnel has no address yet. `berth doctor` says why.');
      const workspace = asked === undefined ? undefined : guard.workspaceToView(member, asked).name;
      const url = `${addresses.publicUrl}/mcp${workspace ? `/${workspace}` : ''}`;
      const scope = workspace ? { workspaces: [workspace] } : {};
      const tokenName = freeName(tokens, member.id, name === 'other' ? 'agent' : name);
      const token =
        client.takesToken && newToken
          ? { name: tokenName, ...tokens.create({ memberId: member.id, name: tokenName, kind: 'agent', scope }) }
          : undefined;
      const steps = client.steps({ url, token: token?.secret ?? '<token>' });
      return { client: client.title, url, token, steps, warnings: warningsFor(client, deps) };
    },
  });
});

/** A number is added to a name that the member uses already, because calls, orders and commands go by it. */
function freeName(tokens: Tokens, holderId: string, wanted: string): string {
  const own = tokens.all().filter(({ memberId, revokedAt }) => memberId === holderId && revokedAt === null);
  const taken = new Set(own.map(({ name }) => name.toLowerCase()));
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
  return name;
}

function warningsFor({ title, isHosted, takesToken }: ClientGuide, { addresses, settings }: Dependencies): string[] {
  const { protocol, hostname } = new URL(addresses.publicUrl);
  const warnings: string[] = [];
  if (!addresses.isListening) warnings.push('The server is not running. Start it before you connect.');
  if (isHosted && (protocol !== 'https:' || isLoopback(hostname)))
    warnings.push(`${title} cannot reach this URL: it needs a public HTTPS address. \`berth init\` sets one up.`);
  if (takesToken && !settings.BERTH_PUBLIC_TOKENS)
    warnings.push('BERTH_PUBLIC_TOKENS is off, so a token works only on this machine. From elsewhere, choose OAuth.');
  if (!takesToken && !settings.BERTH_OAUTH) warnings.push(`${title} needs OAuth, and BERTH_OAUTH is off.`);
  if (settings.BERTH_INGRESS === 'quick-tunnel')
    warnings.push('A quick tunnel gets a new address each time that it starts, and the client then needs the new URL.');
  return warnings;
}
