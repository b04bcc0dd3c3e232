import { z } from 'zod';
import type { LogPage } from '../../../../sandbox-image/protocol/browser.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { within } from '../../previews/public.ts';
import { renderView, sessionId, sessionOf } from './page-view.ts';

const DEFAULT_LIMIT = 100;
const position = within(0, Number.MAX_SAFE_INTEGER).optional();
const logInput = { session_id: sessionId, cursor: position, limit: within(1, 1000).optional() };

function renderLog<Event>(
  { events, cursor, dropped, truncated }: LogPage<Event>,
  line: (event: Event) => string,
): string {
  return [
    ...(dropped > 0 ? [`[${dropped} older events are no longer kept]`] : []),
    ...(events.length > 0 ? events.map(line) : ['No new events.']),
    `[cursor: ${cursor}${truncated ? ' gives the rest' : ''}]`,
  ].join('\n');
}

export const browserSnapshot = workspaceTool({
  name: 'browser_snapshot',
  title: 'Read page',
  group: 'browser',
  description: "The page's text and controls now.",
  annotations: READS,
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: { session_id: sessionId, offset: position },
  run: ({ session_id, offset = 0 }, context) =>
    context.workspace.call('browser.snapshot', { ...sessionOf(session_id, context), offset }),
  render: renderView,
});

export const browserConsole = workspaceTool({
  name: 'browser_console',
  title: 'Read page console',
  group: 'browser',
  description: 'Console messages and uncaught errors since cursor.',
  annotations: READS,
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: logInput,
  run: ({ session_id, cursor = 0, limit = DEFAULT_LIMIT }, context) =>
    context.workspace.call('browser.console', { ...sessionOf(session_id, context), cursor, limit }),
  render: (page) => renderLog(page, ({ type, text, source }) => `${type}: ${text}${source ? ` (${source})` : ''}`),
});

export const browserNetwork = workspaceTool({
  name: 'browser_network',
  title: 'List page requests',
  group: 'browser',
  description: "The page's requests and their outcomes since cursor.",
  annotations: READS,
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: logInput,
  run: ({ session_id, cursor = 0, limit = DEFAULT_LIMIT }, context) =>
    context.workspace.call('browser.network', { ...sessionOf(session_id, context), cursor, limit }),
  render: (page) =>
    renderLog(page, (event) => `${event.failure ?? event.status} ${event.method} ${event.url} (${event.type})`),
});

export const browserScreenshot = workspaceTool({
  name: 'browser_screenshot',
  title: 'Screenshot page',
  group: 'browser',
  description: 'Shows the page as an image.',
  annotations: READS,
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: { session_id: sessionId, full_page: z.boolean().optional() },
  run: ({ session_id, full_page = false }, context) =>
    context.workspace.call('browser.screenshot', { ...sessionOf(session_id, context), fullPage: full_page }),
  render({ images, note }) {
    const sizes = images.map(({ width, height }) => ({ width, height }));
    const shown = sizes.map(({ width, height }) => `${width}x${height}`).join(', ');
    return { text: `Screenshot: ${shown}.${note ? ` ${note}` : ''}`, data: { images: sizes, note }, images };
  },
});
