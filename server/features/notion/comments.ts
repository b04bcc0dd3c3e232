import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Notion } from './api/client.ts';
import { openNotion } from './connections/open.ts';
import { type Connections, labelFor } from './connections/store.ts';
import { notionId } from './ids.ts';
import type { NotionSettings } from './settings.ts';

const FIND_TIMEOUT_MS = 20_000;

interface CommentedPage {
  pageId: string;
  connection: string;
}

/** Plain text, which can mention nobody. At most 2,000 characters. */
interface Span {
  text: string;
  isCode?: boolean;
  link?: string;
}

/** Comments on pages, through a connection that the member may use at that moment. */
export class NotionComments {
  constructor(
    private readonly settings: NotionSettings,
    private readonly connections: Connections,
  ) {}

  async findPage(member: Member, linkOrId: string, connection?: string): Promise<CommentedPage & { title: string }> {
    const id = notionId.safeParse(linkOrId).data;
    if (!id) throw new BerthError('E_INVALID_ARGUMENT', 'That is no link to a Notion page. "Copy link" gives one.');
    const notion = await this.open(member, connection, AbortSignal.timeout(FIND_TIMEOUT_MS));
    const { locate, titleOf } = await import('./api/locate.ts');
    const page = await locate(notion, id);
    if (page.object !== 'page')
      throw new BerthError('E_INVALID_ARGUMENT', 'That is a database, which takes no comments. Give one of its pages.');
    return { pageId: page.id, connection: notion.account.label, title: titleOf(page).slice(0, 200) };
  }

  /** Makes one attempt. */
  async add(member: Member, { pageId, connection }: CommentedPage, spans: Span[], signal: AbortSignal): Promise<void> {
    const notion = await this.open(member, connection, signal);
    await notion.comments.create({
      parent: { page_id: pageId },
      rich_text: spans.map(({ text, isCode, link }) => ({
        text: { content: text, link: link ? { url: link } : null },
        annotations: { code: isCode ?? false },
      })),
    });
  }

  private open(member: Member, name: string | undefined, signal: AbortSignal): Promise<Notion> {
    if (this.connections.usableBy(member).length === 0)
      throw new BerthError(
        'E_DISABLED',
        `${member.name} has no Notion connection. Add one in the console, under Notion.`,
      );
    const chosen = this.connections.choose(member, name);
    return openNotion(this.settings, chosen, labelFor(member, chosen), { signal, progress: () => {}, patienceMs: 0 });
  }
}
