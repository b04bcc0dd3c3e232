import { isFullPage } from '@notionhq/client';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from '../api/client.ts';
import { NotionFailure } from '../api/failures.ts';
import { type Located, titleOf } from '../api/locate.ts';
import { urlOf } from '../ids.ts';
import { type Batch, countBlocks, nextBatch } from './batches.ts';
import type { Draft } from './drafts.ts';
import { richText } from './rich-text.ts';

export interface Written {
  pageId: string;
  url: string;
  title: string;
  created: boolean;
  blocksWritten: number;
}

/** Writes one document in as many requests as it needs. If one fails, its error says how far the page got. */
export class PageWriter {
  private readonly total: number;
  private written = 0;
  private page: Omit<Written, 'blocksWritten'> | undefined;
  /** The request under way. */
  private sending: { line?: number; blocks: number } = { blocks: 0 };

  constructor(
    private readonly notion: Notion,
    private readonly drafts: Draft[],
  ) {
    this.total = countBlocks(drafts);
  }

  create(parent: Located, title: string): Promise<Written> {
    return this.reporting(async () => {
      // The page is created with whole blocks only, because the reply has no block ids to append children to.
      const batch = nextBatch(this.drafts, 0, false);
      const page = await this.notion.pages.create({
        parent: parent.object === 'page' ? { page_id: parent.id } : { data_source_id: parent.id },
        // The title property has this id, whatever a database calls it.
        properties: { title: { title: richText([{ text: title }]) } },
        children: batch.children,
      });
      this.page = { pageId: page.id, url: isFullPage(page) ? page.url : urlOf(page.id), title, created: true };
      this.count(batch);
      await this.appendTo(page.id, this.drafts, batch.children.length);
    });
  }

  append(page: Located): Promise<Written> {
    this.page = { pageId: page.id, url: page.url, title: titleOf(page), created: false };
    return this.reporting(() => this.appendTo(page.id, this.drafts, 0));
  }

  private async appendTo(parentId: string, drafts: Draft[], first: number): Promise<void> {
    for (let start = first; start < drafts.length; ) {
      const batch = nextBatch(drafts, start, true);
      this.sending = { line: drafts[start]?.line, blocks: batch.blocks };
      const { results } = await this.notion.blocks.children.append({ block_id: parentId, children: batch.children });
      this.count(batch);
      start += batch.children.length;
      if (batch.rest.length > 0) await this.appendTo(results.at(-1)?.id as string, batch.rest, 0);
    }
  }

  private count({ blocks }: Batch): void {
    this.written += blocks;
    this.notion.watcher.progress(`Wrote ${this.written} of ${this.total} blocks.`);
  }

  private async reporting(write: () => Promise<void>): Promise<Written> {
    try {
      await write();
      return { ...(this.page as Written), blocksWritten: this.written };
    } catch (error) {
      if (error instanceof NotionFailure)
        throw new BerthError(error.code, `${error.message} ${this.extent(error.failureKind === 'unknown')}`);
      if (!this.notion.watcher.signal.aborted) throw error;
      throw new BerthError('E_CONFLICT', `The call was cancelled. ${this.extent(false)}`);
    }
  }

  private extent(mayHaveLanded: boolean): string {
    const { page, written, total, sending } = this;
    if (!page && mayHaveLanded)
      return 'The page may have been made all the same, so the request was not repeated. notion_get_page on its parent shows whether it was.';
    if (!page || (!page.created && written === 0 && !mayHaveLanded)) return 'Nothing was written.';
    const from = sending.line ? `, from line ${sending.line} of the Markdown,` : '';
    const sofar = `${written} of ${total} blocks are on ${page.created ? 'the new page' : 'the page'} ${page.url}.`;
    return mayHaveLanded
      ? `${sofar} The next ${sending.blocks}${from} may have arrived too, so they were not sent again. notion_get_page shows where the page ends; append only what is missing.`
      : `${sofar} The rest${from} is not. Append only that: repeating the call would write the first part twice.`;
  }
}
