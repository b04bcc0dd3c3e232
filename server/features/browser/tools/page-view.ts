import { z } from 'zod';
import type { PageView } from '../../../../sandbox-image/protocol/browser.ts';
import type { ToolContext } from '../../../kernel/tools/tool.ts';

export const sessionId = z.string().trim();

export function sessionOf(sessionId: string, { caller }: ToolContext): { owner: string; sessionId: string } {
  return { owner: caller.member.id, sessionId };
}

export function errorLines(consoleErrors: string[]): string[] {
  return consoleErrors.length > 0 ? ['New console errors:', ...consoleErrors.map((error) => `  ${error}`)] : [];
}

export function renderView({ sessionId, url, title, snapshot, consoleErrors, notes }: PageView): string {
  const heading = `Session ${sessionId} at ${url}${title && ` (${title})`}`;
  return [heading, ...notes.map((note) => `[${note}]`), ...errorLines(consoleErrors), '', snapshot].join('\n').trim();
}
