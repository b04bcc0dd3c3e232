import { afterAll, beforeEach } from 'vitest';
import { useBerth } from '../support/berth.ts';
import type { ServerOptions } from '../support/server.ts';
import { stored } from './stand-in/blocks.ts';
import { text } from './stand-in/protocol.ts';
import { NotionStandIn, TOKEN } from './stand-in/server.ts';

/** A server whose owner is connected to a stand-in of its own. */
export function useNotion(options: (notion: NotionStandIn) => ServerOptions = () => ({})) {
  const notion = new NotionStandIn();
  const root = notion.addPage('Home');
  const berth = useBerth(options(notion), async ({ env }) => {
    await notion.start();
    Object.assign(env, { NOTION_TOKEN: TOKEN, NOTION_ROOT_PAGE_ID: root.id, NOTION_BASE_URL: notion.url });
  });
  beforeEach(() => {
    notion.requests.length = 0;
    notion.faults = [];
    notion.rate = undefined;
  });
  afterAll(() => notion.stop());

  /** Follows a call that became a task to its end. */
  async function finished(tool: string, args: Record<string, unknown>) {
    let reply = await berth.attempt(tool, args);
    while (reply.data.status === 'running') reply = await berth.call('task_result', { id: reply.data.id });
    return reply.data.result ?? reply.data;
  }

  /** The page that a call wrote to, as Notion holds it. */
  async function written(tool: string, args: Record<string, unknown>) {
    const { data } = await berth.call(tool, args);
    return Object.assign(notion.pages.get(data.pageId)!, { result: data });
  }

  return { notion, berth, root, finished, written };
}

export const paragraph = (content: string) => stored('paragraph', { rich_text: text(content) });
export const numbered = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index));
