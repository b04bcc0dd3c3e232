import { z } from 'zod';
import { PROBE_MODES, type ProbeReply } from '../../../../sandbox-image/protocol/ports.ts';
import { CHANGES, READS, type WorkspaceToolContext, workspaceTool } from '../../../kernel/tools/tool.ts';
import { port, urlPath } from './arguments.ts';

const headerValue = z.preprocess((value) => (typeof value === 'number' ? `${value}` : value), z.string());
const headers = z.record(z.string(), headerValue).optional();
const mode = z.enum(PROBE_MODES).optional();
/** Models often send JSON as an object where its text is wanted. */
const body = z.preprocess((value) => (typeof value === 'object' ? JSON.stringify(value) : value), z.string());

function method<const Methods extends readonly [string, ...string[]]>(methods: Methods): z.ZodType<string | undefined> {
  return z.preprocess((value) => (typeof value === 'string' ? value.toUpperCase() : value), z.enum(methods)).optional();
}

interface Probe {
  port: number;
  path?: string;
  headers?: Record<string, string>;
  body?: string;
  mode?: (typeof PROBE_MODES)[number];
}

function probe(
  method: string,
  { port, path = '/', headers = {}, body, mode = 'text' }: Probe,
  { workspace, signal }: WorkspaceToolContext,
): Promise<ProbeReply> {
  return workspace.call('ports.request', { port, method, path, headers, body, mode }, { signal });
}

function render({ status, headers, body, note }: ProbeReply): string {
  const head = [`HTTP ${status}`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)].join('\n');
  return [head, body, note && `[${note}]`].filter(Boolean).join('\n\n');
}

export const httpProbe = workspaceTool({
  name: 'http_probe',
  title: 'Check server',
  group: 'previews',
  description:
    'Fetches from a server in the workspace. HTML comes as readable text unless mode says otherwise. Redirects are not followed.',
  annotations: READS,
  usesNetwork: true,
  input: { port, path: urlPath, method: method(['GET', 'HEAD']), headers, mode },
  run: (input, context) => probe(input.method ?? 'GET', input, context),
  render,
});

export const httpRequest = workspaceTool({
  name: 'http_request',
  title: 'Send HTTP request',
  group: 'previews',
  description: 'Like http_probe, for requests that change something. Default: POST.',
  annotations: CHANGES,
  usesNetwork: true,
  input: {
    port,
    path: urlPath,
    method: method(['POST', 'PUT', 'PATCH', 'DELETE']),
    headers,
    body: body.optional(),
    mode,
  },
  run: (input, context) => probe(input.method ?? 'POST', input, context),
  render,
});
