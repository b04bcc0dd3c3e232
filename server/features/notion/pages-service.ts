import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { Notion } from './api/client.ts';
import { notionId } from './ids.ts';
import type { NotionAccess } from './tools/access.ts';

export const PUBLISHING_TOOL = 'notion_publish' as const;

interface Visitor {
  caller: Caller;
  connection?: string;
  signal: AbortSignal;
}

/** What other features need to publish for a caller. It refuses one who may not call the publishing tool. */
export class NotionPages {
  readonly publishingTool = PUBLISHING_TOOL;

  constructor(
    private readonly catalog: Catalog,
    private readonly access: NotionAccess,
  ) {}

  /** The page or data source that an id or a link names. */
  async find(visitor: Visitor, typed: string): Promise<{ id: string; title: string }> {
    const notion = await this.open(visitor);
    const { data: id, error } = notionId.safeParse(typed);
    if (error) throw new BerthError('E_INVALID_ARGUMENT', `"page": ${error.issues[0]?.message}.`);
    const { locate, titleOf } = await import('./api/locate.ts');
    const found = await locate(notion, id);
    return { id: found.id, title: titleOf(found).slice(0, 200) };
  }

  /** Whether, by Notion's own word, the page is what `find` gave or lies somewhere under it. */
  async liesUnder(visitor: Visitor, pageId: string, ancestorId: string): Promise<boolean> {
    const { liesUnder } = await import('./api/ancestry.ts');
    return liesUnder(await this.open(visitor), pageId, ancestorId);
  }

  private open({ caller, connection, signal }: Visitor): Promise<Notion> {
    this.catalog.find(caller, PUBLISHING_TOOL);
    return this.access.open({ caller, signal, progress: () => {} }, connection);
  }
}
