import { z } from 'zod';
import { BROWSER_ACTIONS } from '../../../../sandbox-image/protocol/browser.ts';
import { ADDS, EXECUTES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { renderView, sessionId, sessionOf } from './page-view.ts';

/** Accepts a number or a boolean as text, because models send those without quotes. */
const text = z.preprocess((value) => (/^(number|boolean)$/.test(typeof value) ? `${value}` : value), z.string());
const word = z.string().optional();

export const browserInteract = workspaceTool({
  name: 'browser_interact',
  title: 'Act on page',
  group: 'browser',
  description:
    'Acts on the page; returns the new snapshot and console errors. click, hover: ref. type: ref, text, clear. fill: fields. select: ref, value. press: key. scroll: ref or dx, dy. wait: text or ref to appear. navigate: url. dialog: value accept or dismiss, text.',
  annotations: EXECUTES,
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: {
    session_id: sessionId,
    action: z.enum(BROWSER_ACTIONS),
    ref: word,
    text: text.optional(),
    fields: z.array(z.object({ ref: z.string(), text })).optional(),
    value: text.optional(),
    key: word,
    clear: z.boolean().optional(),
    dx: z.number().optional(),
    dy: z.number().optional(),
    timeout_ms: z.int().positive().optional(),
    url: word,
  },
  run: ({ session_id, timeout_ms, ...interaction }, context) =>
    context.workspace.call('browser.interact', {
      ...sessionOf(session_id, context),
      ...interaction,
      timeoutMs: timeout_ms,
    }),
  render: renderView,
});

function parseUnlessCut(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

export const browserEval = workspaceTool({
  name: 'browser_eval',
  title: 'Run script in page',
  group: 'browser',
  description: 'Runs JavaScript in the page and returns its value.',
  annotations: EXECUTES,
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: { session_id: sessionId, script: z.string().min(1) },
  run: ({ session_id, script }, context) =>
    context.workspace.call('browser.eval', { ...sessionOf(session_id, context), script }),
  render: ({ json, truncated, note }) => ({
    text: note ? `${json}\n[${note}]` : json,
    data: { value: json === 'undefined' ? null : parseUnlessCut(json), truncated, note },
  }),
});

export const browserUpload = workspaceTool({
  name: 'browser_upload',
  title: 'Upload to page',
  group: 'browser',
  description: 'Gives a workspace file to a file input, or to the button that opens one.',
  annotations: { ...ADDS, openWorldHint: true },
  refersTo: ({ session_id }) => session_id,
  usesNetwork: true,
  input: { session_id: sessionId, ref: z.string(), path: z.string().min(1) },
  subjects: ({ path }) => ({ paths: [path] }),
  run: ({ session_id, ref, path }, context) =>
    context.workspace.call('browser.upload', { ...sessionOf(session_id, context), ref, path }),
  render: renderView,
});
