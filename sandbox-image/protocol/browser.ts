import { z } from 'zod';
import { scaledImage } from './files.ts';
import { RESULT_CHARACTERS } from './limits.ts';
import type { OperationSet } from './operation.ts';
import { portNumber } from './ports.ts';

export const BROWSER_ACTIONS = [
  'click',
  'type',
  'fill',
  'select',
  'press',
  'scroll',
  'wait',
  'hover',
  'navigate',
  'back',
  'reload',
  'dialog',
] as const;

const text = z.string().max(RESULT_CHARACTERS);
const line = z.string().max(2000);

/** `owner` is a member's id. A session that is another's is not found. */
const session = z.object({ owner: z.string(), sessionId: z.string() });

const opening = z.object({
  owner: z.string(),
  url: z.string(),
  /** Set when `url` is this port of the workspace's, which then has to be open. */
  port: portNumber.optional(),
  width: z.number(),
  height: z.number(),
  chromium: z.string().optional(),
  idleMs: z.number(),
});

const pageView = z.object({
  sessionId: line,
  url: line,
  title: line,
  snapshot: text,
  truncated: z.boolean(),
  /** Those since the previous view. */
  consoleErrors: z.array(line).max(20),
  notes: z.array(line).max(20),
});
export type PageView = z.output<typeof pageView>;

const interaction = z.object({
  action: z.enum(BROWSER_ACTIONS),
  ref: z.string().optional(),
  text: z.string().optional(),
  fields: z.array(z.object({ ref: z.string(), text: z.string() })).optional(),
  value: z.string().optional(),
  key: z.string().optional(),
  clear: z.boolean().optional(),
  dx: z.number().optional(),
  dy: z.number().optional(),
  url: z.string().optional(),
  timeoutMs: z.number().optional(),
});
export type Interaction = z.output<typeof interaction>;

const consoleEvent = z.object({ type: line, text: line, source: line.optional() });
export type ConsoleEvent = z.output<typeof consoleEvent>;

const networkEvent = z.object({
  method: line,
  url: line,
  type: line,
  status: z.number().optional(),
  failure: line.optional(),
});
export type NetworkEvent = z.output<typeof networkEvent>;

const logRequest = session.extend({ cursor: z.number(), limit: z.number() });
const logPage = z.object({ cursor: z.number(), dropped: z.number(), truncated: z.boolean() });
export type LogPage<Event> = z.output<typeof logPage> & { events: Event[] };

export const browserOperations = {
  'browser.open': { input: opening, output: pageView },
  /** Opens a page, saves its picture and closes it. */
  'browser.capture': {
    input: opening.extend({ outputPath: z.string().optional() }),
    output: z.object({ path: z.string().max(4096), image: scaledImage, consoleErrors: pageView.shape.consoleErrors }),
  },
  'browser.snapshot': { input: session.extend({ offset: z.number() }), output: pageView },
  'browser.interact': { input: session.extend(interaction.shape), output: pageView },
  'browser.upload': { input: session.extend({ ref: z.string(), path: z.string() }), output: pageView },
  'browser.console': { input: logRequest, output: logPage.extend({ events: z.array(consoleEvent).max(1000) }) },
  'browser.network': { input: logRequest, output: logPage.extend({ events: z.array(networkEvent).max(1000) }) },
  'browser.screenshot': {
    input: session.extend({ fullPage: z.boolean() }),
    output: z.object({ images: z.array(scaledImage).max(10), note: line.optional() }),
  },
  'browser.eval': {
    input: session.extend({ script: z.string() }),
    output: z.object({ json: text, truncated: z.boolean(), note: line.optional() }),
  },
  'browser.status': {
    input: z.object({ owner: z.string(), chromium: z.string().optional() }),
    output: z.object({
      available: z.boolean(),
      running: z.boolean(),
      sessions: z.array(z.object({ sessionId: line, url: line })).max(100),
    }),
  },
  'browser.close': { input: session, output: z.object({ sessionId: line }) },
} satisfies OperationSet;
