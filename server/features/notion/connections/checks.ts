import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Check, failed, ok, skipped, type Verdict, warning } from '../../../lib/check.ts';
import type { NotionSettings } from '../settings.ts';
import { openNotion } from './open.ts';
import type { Connection, Connections } from './store.ts';

const LIMIT_MS = 25_000;
const PATIENCE_MS = 3000;

export interface Inspection {
  workspaceName?: string;
  rootTitle?: string;
  seesPages: boolean;
}

/** Asks Notion what a token reaches, and throws if it or its root page is refused. */
export async function inspect(
  settings: NotionSettings,
  connection: Pick<Connection, 'name' | 'token' | 'rootPageId'>,
): Promise<Inspection> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  const watcher = { signal, progress: (): void => {}, patienceMs: PATIENCE_MS };
  const notion = await openNotion(settings, connection, connection.name, watcher);
  const { locate, titleOf } = await import('../api/locate.ts');
  try {
    const user = await notion.users.me({});
    const workspaceName = (user.type === 'bot' && user.bot.workspace_name) || undefined;
    const rootTitle = connection.rootPageId && titleOf(await locate(notion, connection.rootPageId));
    const seesPages = Boolean(rootTitle) || (await notion.search({ page_size: 1 })).results.length > 0;
    return { workspaceName, rootTitle, seesPages };
  } catch (error) {
    throw signal.aborted ? new BerthError('E_UPSTREAM', `Notion did not answer in ${LIMIT_MS / 1000} s.`) : error;
  }
}

export async function checkConnection(settings: NotionSettings, connection: Connection): Promise<Verdict> {
  try {
    const { workspaceName = 'Notion', rootTitle, seesPages } = await inspect(settings, connection);
    if (seesPages) return ok(`reaches ${workspaceName}${rootTitle ? `; new pages go under "${rootTitle}"` : ''}`);
    return warning(
      `reaches ${workspaceName}, but no page is shared with it`,
      'Open a page in Notion, choose ••• at the top right, then Connections, and add the integration.',
    );
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    if (error.code === 'E_UPSTREAM' || error.code === 'E_BUSY')
      return failed(error.message, "Check this machine's network, HTTPS_PROXY and NOTION_BASE_URL, and try again.");
    return failed(
      error.message,
      connection.configured
        ? 'NOTION_TOKEN and NOTION_ROOT_PAGE_ID set this connection.'
        : `\`berth notion add ${connection.name} --member ${connection.memberName}\` sets it again.`,
    );
  }
}

export function connectionsCheck(settings: NotionSettings, connections: Connections): Check {
  return {
    name: 'notion',
    async run(): Promise<Verdict> {
      const all = connections.all();
      if (all.length === 0) return skipped('no connection (`berth notion add`)');
      const verdicts = await Promise.all(all.map((connection) => checkConnection(settings, connection)));
      const detail = all.map((each, index) => `${each.memberName}/${each.name}: ${verdicts[index]?.detail}`).join('\n');
      const remedies = new Set(verdicts.flatMap((verdict) => ('remedy' in verdict ? [verdict.remedy] : [])));
      if (remedies.size === 0) return ok(detail);
      return (verdicts.some(({ status }) => status === 'failed') ? failed : warning)(detail, [...remedies].join('\n'));
    },
  };
}
