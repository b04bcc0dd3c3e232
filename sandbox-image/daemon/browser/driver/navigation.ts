import type { Response } from 'playwright-core';
import { BerthError } from '../../../protocol/errors.ts';
import type { Session } from './session.ts';

/** A dev server may compile a page before it answers. */
const COMMIT = { waitUntil: 'commit', timeout: 30_000 } as const;
const LOAD_TIMEOUT_MS = 10_000;

/** Takes what a person would type into an address bar, or a path on the current site. */
function addressOf(typed: string, current: string): string {
  const text = typed.trim();
  const isLocal = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?([/?#]|$)/i.test(text);
  const isHost = /^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)/.test(text) && !/^[^/]+\.html?\b/.test(text);
  const whole = isLocal ? `http://${text}` : isHost ? `https://${text}` : text;
  const url = URL.canParse(whole, current) ? new URL(whole, current) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url.href;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    'The browser opens http and https addresses. To see a file, serve its folder (python3 -m http.server) and open that port.',
  );
}

export async function navigate(session: Session, typed: string): Promise<void> {
  const { page } = session;
  await arrive(session, await page.goto(addressOf(typed, page.url()), COMMIT));
}

export async function reload(session: Session): Promise<void> {
  await arrive(session, await session.page.reload(COMMIT));
}

/** At the start of a tab's history, goes back to the tab that opened it. */
export async function goBack(session: Session): Promise<void> {
  const { page } = session;
  if (await hasEarlierPage(session)) return arrive(session, await page.goBack(COMMIT));
  if (session.context.pages().length > 1) return page.close();
  session.note('There is no earlier page.');
}

/** The blank page that a tab starts on does not count. */
async function hasEarlierPage({ context, page }: Session): Promise<boolean> {
  const devtools = await context.newCDPSession(page);
  try {
    const { currentIndex, entries } = await devtools.send('Page.getNavigationHistory');
    return currentIndex > 0 && entries[currentIndex - 1]?.url !== 'about:blank';
  } finally {
    await devtools.detach();
  }
}

export async function awaitLoad(session: Session): Promise<void> {
  await session.page
    .waitForLoadState('load', { timeout: LOAD_TIMEOUT_MS })
    .catch(() => session.note('The page has not finished loading.'));
}

async function arrive(session: Session, response: Response | null): Promise<void> {
  if (response && response.status() >= 400) session.note(`The page came with HTTP ${response.status()}.`);
  await awaitLoad(session);
}
