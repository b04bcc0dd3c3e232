import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion, Watcher } from '../api/client.ts';
import type { NotionSettings } from '../settings.ts';
import type { Connection } from './store.ts';

/** The SDK loads with the first use, so that a server without Notion does not carry it. */
export async function openNotion(
  settings: NotionSettings,
  { token, rootPageId }: Pick<Connection, 'token' | 'rootPageId'>,
  label: string,
  watcher: Watcher,
): Promise<Notion> {
  if (!token) {
    throw new BerthError(
      'E_DISABLED',
      `The token of the Notion connection "${label}" no longer decrypts. Its member has to set it again.`,
    );
  }
  const [{ Notion }, { Transport }] = await Promise.all([import('../api/client.ts'), import('../api/transport.ts')]);
  return new Notion(new Transport(settings), { label, token, rootPageId }, watcher);
}
