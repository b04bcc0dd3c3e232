import type { CallToolResult } from '@modelcontextprotocol/server';

/** Clients that show their model nothing but `structuredContent` when there is one, by name or `User-Agent`. */
const HIDES_IMAGES = /^codex-mcp-client\b/i;

/** Leaves `structuredContent` out where it would hide an image from the model. The text is enough alone. */
export function withVisibleImages(result: CallToolResult, clientNames: (string | undefined)[]): CallToolResult {
  if (!result.content.some(({ type }) => type === 'image')) return result;
  if (!clientNames.some((name) => HIDES_IMAGES.test(name ?? ''))) return result;
  const { structuredContent: _hiding, ...rest } = result;
  return rest;
}
