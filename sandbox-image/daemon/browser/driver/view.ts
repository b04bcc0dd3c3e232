import type { Page } from 'playwright-core';
import type { PageView } from '../../../protocol/browser.ts';
import { fittingHead } from '../../result-budget.ts';
import { clip } from './recorder.ts';
import type { Session } from './session.ts';

/** Leaves a result room for errors and notes. */
const SNAPSHOT_CHARACTERS = 20_000;
const TIMEOUT_MS = 20_000;

async function read(page: Page): Promise<{ tree: string; title: string }> {
  const tree = await page.ariaSnapshot({ mode: 'ai', timeout: TIMEOUT_MS });
  return { tree: tree.replaceAll(' [cursor=pointer]', ''), title: await page.title() };
}

export async function viewOf(session: Session, offset = 0): Promise<PageView> {
  const shown = session.dialog ? undefined : await session.unlessAsked(() => read(session.page));
  const rest = shown?.tree.slice(offset) ?? '';
  const head = fittingHead(rest, SNAPSHOT_CHARACTERS);
  const truncated = head.length < rest.length;
  const snapshot = truncated ? head.slice(0, head.lastIndexOf('\n') + 1 || undefined) : head;
  const notes = session.takeNotes();
  if (!shown) notes.push(session.question);
  else if (!rest) notes.push(offset > 0 ? `The snapshot ends at ${shown.tree.length}.` : 'The page shows nothing.');
  if (truncated) notes.push(`Truncated: browser_snapshot with offset: ${offset + snapshot.length} reads on.`);
  return {
    sessionId: session.id,
    url: session.url,
    title: clip(shown?.title ?? '', 200),
    snapshot,
    truncated,
    consoleErrors: session.recorder.takeNewErrors(),
    notes,
  };
}
