import { z } from 'zod';
import { filterInput } from '../audit/filter.ts';

/** A route that `endpoint` does not declare, since it streams or speaks another protocol. */
export interface RawRoute {
  summary: string;
  query?: z.ZodRawShape;
  /** The media type of the request's body. */
  takes?: string;
  /** The media type of the reply. */
  gives?: string;
  /** Where it is not 200. */
  status?: number;
}

const JSON_TYPE = 'application/json';
const BYTES = 'application/octet-stream';
const file = { path: z.string().describe('A path in the workspace.') };
const mcp = { takes: JSON_TYPE, gives: JSON_TYPE };
const upload = { takes: BYTES, gives: JSON_TYPE };

/** By method and path, as the router has them. Who may use one is read from the route itself. */
export const RAW_ROUTES: Record<string, RawRoute | undefined> = {
  'GET /': { summary: "Give the server's name, version and MCP routes", gives: JSON_TYPE },
  'GET /health': { summary: 'Answer if the server is up', gives: JSON_TYPE },
  'GET /metrics': {
    summary: "Give metrics in Prometheus's text format. Also takes BERTH_METRICS_TOKEN",
    gives: 'text/plain',
  },
  'GET /api/openapi.json': { summary: 'Give this document', gives: JSON_TYPE },
  'GET /api/audit.csv': { summary: 'Export the audit log, newest first', query: filterInput, gives: 'text/csv' },
  'GET /api/workspaces/:workspace/file': {
    summary: 'Download a file, or a folder as an archive',
    query: file,
    gives: '*/*',
  },
  'PUT /api/workspaces/:workspace/file': { summary: 'Upload a file', query: file, ...upload },
  'GET /api/workspaces/:workspace/terminals/:id': { summary: 'Join a terminal over a WebSocket', status: 101 },
  'GET /files/:secret/*': { summary: 'Download by a link from share_file', gives: '*/*' },
  'PUT /upload/:secret': { summary: 'Upload by a link from request_upload for one file', ...upload },
  'PUT /upload/:secret/*': { summary: 'Upload by a link from request_upload for a folder', ...upload },
  'POST /mcp': { summary: 'Send an MCP message, over Streamable HTTP', ...mcp },
  'POST /mcp/:workspace': { summary: 'Send an MCP message, for one workspace', ...mcp },
  'GET /sse': { summary: "Open the event stream of MCP's older transport", gives: 'text/event-stream' },
  'POST /messages': {
    summary: 'Send an MCP message, to be answered on an event stream',
    query: { sessionId: z.string() },
    takes: JSON_TYPE,
    status: 202,
  },
};
