import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect } from 'node:tls';
import { errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import { OWNER_ID } from '../../kernel/identity/caller.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { Database } from '../../kernel/store/database.ts';
import { type Check, failed, ok, skipped, type Verdict, warning } from '../../lib/check.ts';
import { DAY_MS } from '../../lib/time.ts';
import { VERSION } from '../../lib/version.ts';
import { droppedTunnelRemedy, type IngressSettings } from '../ingress/public.ts';

const NAMED_TUNNEL_METRICS_URL = 'http://named-tunnel:2000';
const TOKEN_LIFETIME_MS = 60_000;
/** Renewal begins with about a third of the lifetime left, so this little means that it is failing. */
const LEAST_SHARE_OF_LIFETIME = 0.1;
const CHECK_THE_ROUTE =
  'Check BERTH_PUBLIC_URL, its DNS record, and that the tunnel or proxy runs and points at Berth.';

interface Dependencies {
  settings: IngressSettings;
  database: Database;
  addresses: Addresses;
  tokens: Tokens;
}

/** Whether a client gets through. They need a server that listens. */
export function reachChecks(deps: Dependencies): Check[] {
  const whenListening = (name: string, run: Check['run']): Check => ({
    name,
    run: (signal) => (deps.addresses.isListening ? run(signal) : skipped('the server is not running')),
  });
  return [
    whenListening('tunnel', (signal) => checkTunnel(deps, signal)),
    ...(deps.settings.BERTH_INGRESS === 'quick-tunnel'
      ? [whenListening('preview tunnel', (signal) => checkPreviewTunnel(deps, signal))]
      : []),
    whenListening('certificate', (signal) => checkCertificate(new URL(deps.addresses.publicUrl), signal)),
    whenListening('mcp', (signal) => checkCall(deps, signal)),
  ];
}

function causeOf(error: unknown): string {
  const cause = (error as Error).cause ?? error;
  return errnoOf(cause) ?? messageOf(cause);
}

async function checkTunnel({ settings }: Dependencies, signal: AbortSignal): Promise<Verdict> {
  const service = settings.BERTH_INGRESS;
  if (service === 'named-tunnel') return askCloudflared(service, NAMED_TUNNEL_METRICS_URL, signal);
  if (service === 'quick-tunnel') return askCloudflared(service, settings.BERTH_TUNNEL_METRICS_URL, signal);
  return skipped('Berth runs none');
}

/** Only a warning, since clients work without previews. */
async function checkPreviewTunnel({ settings }: Dependencies, signal: AbortSignal): Promise<Verdict> {
  const verdict = await askCloudflared('preview-tunnel', settings.BERTH_PREVIEW_TUNNEL_METRICS_URL, signal);
  return verdict.status === 'failed' ? { ...verdict, status: 'warning' } : verdict;
}

async function askCloudflared(service: string, metricsUrl: string, signal: AbortSignal): Promise<Verdict> {
  const reply = await fetch(`${metricsUrl}/ready`, { signal }).catch(() => undefined);
  if (reply?.ok) return ok('cloudflared is connected');
  const read = `\`docker compose logs ${service}\` says why.`;
  if (!reply) return failed('cloudflared does not answer.', `Start it with \`docker compose up -d\`. ${read}`);
  const remedy =
    service === 'named-tunnel'
      ? `It needs a valid TUNNEL_TOKEN and outbound port 7844. ${read}`
      : `It needs outbound port 7844. ${read} ${droppedTunnelRemedy(service)}`;
  return failed('cloudflared has no connection to Cloudflare.', remedy);
}

async function checkCertificate(url: URL, signal: AbortSignal): Promise<Verdict> {
  if (url.protocol !== 'https:') return skipped('the address is plain HTTP');
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const socket = connect({ host, port: Number(url.port || 443), ...(!isIP(host) && { servername: host }) });
  let isConnected = false;
  socket.once('connect', () => {
    isConnected = true;
  });
  const remedy = 'With `domain`, open ports 80 and 443 and read `docker compose logs caddy-public`. Else renew it.';
  try {
    await once(socket, 'secureConnect', { signal });
    const { valid_from, valid_to } = socket.getPeerCertificate();
    const left = Date.parse(valid_to) - Date.now();
    const detail = `valid for ${Math.floor(left / DAY_MS)} more days`;
    const isLate = left < (Date.parse(valid_to) - Date.parse(valid_from)) * LEAST_SHARE_OF_LIFETIME;
    return isLate ? warning(detail, remedy) : ok(detail);
  } catch (error) {
    if (!isConnected) return failed(`${url.host} cannot be reached (${causeOf(error)}).`, CHECK_THE_ROUTE);
    return failed(`${url.host} has no certificate that clients accept (${causeOf(error)}).`, remedy);
  } finally {
    socket.destroy();
  }
}

/** The token goes to whatever answers at the public address, so it can do next to nothing, and only during the check. */
async function checkCall(deps: Dependencies, signal: AbortSignal): Promise<Verdict> {
  const { id, secret } = deps.tokens.create({
    memberId: OWNER_ID,
    name: 'berth doctor',
    kind: 'agent',
    scope: { groups: ['info'], readOnly: true },
    expiresAt: Date.now() + TOKEN_LIFETIME_MS,
  });
  try {
    return await callAsClient(deps, secret, signal);
  } finally {
    deps.database.prepare('DELETE FROM tokens WHERE id = ?').run(id);
  }
}

async function callAsClient(
  { addresses, settings }: Dependencies,
  token: string,
  signal: AbortSignal,
): Promise<Verdict> {
  const [{ Client }, { StreamableHTTPClientTransport }] = await Promise.all([
    import('@modelcontextprotocol/sdk/client/index.js'),
    import('@modelcontextprotocol/sdk/client/streamableHttp.js'),
  ]);
  const url = `${addresses.publicUrl}/mcp`;
  const headers: Record<string, string> = { authorization: `Bearer ${token}` };
  // The edge secret is added here when there is no proxy to add it.
  if (settings.BERTH_EDGE_SECRET && addresses.publicUrl === addresses.localUrl)
    headers[settings.BERTH_EDGE_SECRET_HEADER] = settings.BERTH_EDGE_SECRET;
  const client = new Client({ name: 'berth doctor', version: VERSION });
  try {
    const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers, redirect: 'manual' } });
    await client.connect(transport, { signal });
    const { isError, structuredContent } = await client.callTool({ name: 'workspace_info' }, undefined, { signal });
    if (!isError) return ok(`workspace_info answered through ${url}`);
    const { message } = (structuredContent ?? {}) as { message?: string };
    return failed(`${url} is reached, but the call failed: ${message}`, 'Mend the failures above, or the policy.');
  } catch (error) {
    const { code } = error as { code?: unknown };
    if (code === 401 && String(error).includes('BERTH_PUBLIC_TOKENS'))
      return ok(`Berth answers at ${url}; no tool was called, since it takes only OAuth there`);
    if (typeof code === 'number' && code >= 300) return failed(`${url} answers with HTTP ${code}.`, remedyFor(code));
    if (error instanceof TypeError) return failed(`${url} cannot be reached (${causeOf(error)}).`, CHECK_THE_ROUTE);
    return failed(`${url} does not answer as an MCP server.`, CHECK_THE_ROUTE);
  } finally {
    await client.close();
  }
}

function remedyFor(status: number): string {
  if (status < 400) return 'Something redirects it, such as a sign-in page. Exempt /mcp, or correct BERTH_PUBLIC_URL.';
  if (status === 401) return 'The proxy drops the Authorization header, or the address leads to another Berth.';
  if (status === 403)
    return 'Have the proxy keep the Host header and add the edge secret, if one is set. Turn off any rule against bots: at Cloudflare, "Block AI bots" and "AI Crawl Control".';
  return CHECK_THE_ROUTE;
}
