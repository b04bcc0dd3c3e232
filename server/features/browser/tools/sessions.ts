import { z } from 'zod';
import type { browserOperations } from '../../../../sandbox-image/protocol/browser.ts';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { InputOf } from '../../../../sandbox-image/protocol/operation.ts';
import { ADDS, CHANGES, defineTools, READS, type ToolContext, workspaceTool } from '../../../kernel/tools/tool.ts';
import { port, urlPath, within } from '../../previews/public.ts';
import type { BrowserSettings } from '../settings.ts';
import { errorLines, renderView, sessionId, sessionOf } from './page-view.ts';

const side = within(100, 4000).optional();

interface Target {
  port?: number;
  path?: string;
  url?: string;
  width?: number;
  height?: number;
}

function opening(
  settings: BrowserSettings,
  { port, path, url, width = 1280, height = 800 }: Target,
  { caller }: ToolContext,
): InputOf<(typeof browserOperations)['browser.open']> {
  if (url ? port !== undefined || path !== undefined : port === undefined) {
    throw new BerthError('E_INVALID_ARGUMENT', 'Give either port, with a path if needed, or url.');
  }
  return {
    owner: caller.member.id,
    url: url || `http://localhost:${port}${path ?? '/'}`,
    port,
    width,
    height,
    chromium: settings.BERTH_CHROMIUM,
    idleMs: settings.BERTH_BROWSER_IDLE_SECONDS * 1000,
  };
}

export const browserOpen = defineTools((settings: BrowserSettings) => {
  return workspaceTool({
    name: 'browser_open',
    title: 'Open browser',
    group: 'browser',
    description:
      "Opens a port, or a url, in the workspace's Chromium. Returns a session, the page's text and controls with refs, and console errors.",
    annotations: { ...ADDS, openWorldHint: true },
    usesNetwork: true,
    input: { port: port.optional(), path: urlPath, url: z.string().optional(), width: side, height: side },
    run: (input, context) =>
      context.workspace.call('browser.open', opening(settings, input, context), { signal: context.signal }),
    render: renderView,
  });
});

export const captureScreenshot = defineTools((settings: BrowserSettings) => {
  return workspaceTool({
    name: 'capture_screenshot',
    title: 'Screenshot a URL',
    group: 'browser',
    description: 'Shows a page on a port and saves it as a PNG, with no session.',
    annotations: CHANGES,
    usesNetwork: true,
    input: { port, path: urlPath, output_path: z.string().optional(), width: side, height: side },
    subjects: ({ output_path }) => ({ paths: output_path ? [output_path] : [] }),
    run: (input, context) =>
      context.workspace.call(
        'browser.capture',
        { ...opening(settings, input, context), outputPath: input.output_path || undefined },
        { signal: context.signal },
      ),
    render: ({ path, image, consoleErrors }) => ({
      text: [`Saved ${path}, ${image.originalWidth}x${image.originalHeight}.`, ...errorLines(consoleErrors)].join('\n'),
      data: { path, width: image.originalWidth, height: image.originalHeight, consoleErrors },
      images: [image],
    }),
  });
});

export const browserStatus = defineTools(({ BERTH_CHROMIUM: chromium }: BrowserSettings) => {
  return workspaceTool({
    name: 'browser_status',
    title: 'Browser status',
    group: 'browser',
    description: 'Lists your browser sessions.',
    annotations: READS,
    usesNetwork: true,
    input: {},
    run: (_input, { workspace, caller }) => workspace.call('browser.status', { owner: caller.member.id, chromium }),
    render({ available, sessions }) {
      if (!available) return 'This workspace has no Chromium. The operator can install it, or set BERTH_CHROMIUM.';
      const lines = sessions.map(({ sessionId, url }) => `${sessionId} ${url}`);
      return lines.join('\n') || 'Chromium is available, and you have no session. browser_open starts one.';
    },
  });
});

export const browserClose = workspaceTool({
  name: 'browser_close',
  title: 'Close browser',
  group: 'browser',
  description: 'Closes a session.',
  annotations: { ...ADDS, idempotentHint: true },
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: { session_id: sessionId },
  run: ({ session_id }, context) => context.workspace.call('browser.close', sessionOf(session_id, context)),
  render: ({ sessionId }) => `Closed ${sessionId}.`,
});
