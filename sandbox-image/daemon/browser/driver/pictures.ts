import type { Page } from 'playwright-core';
import { BerthError } from '../../../protocol/errors.ts';
import type { Picture } from '../messages.ts';
import type { Session } from './session.ts';

/** Models shrink anything taller, so one image of a long page could not be read. */
const TILE_HEIGHT = 1568;
const MOST_TILES = 3;
const OPTIONS = { animations: 'disabled', timeout: 30_000 } as const;

async function wholePage(page: Page): Promise<Picture> {
  const { width = 0, height: shown = 0 } = page.viewportSize() ?? {};
  const { height, scrolled } = await page.evaluate(() => ({
    height: (document.scrollingElement ?? document.documentElement).scrollHeight,
    scrolled: Math.round(scrollY),
  }));
  const total = Math.max(height, shown);
  const top = Math.max(0, Math.min(scrolled, total - TILE_HEIGHT * MOST_TILES));
  const bottom = Math.min(total, top + TILE_HEIGHT * MOST_TILES);
  const pngs: Buffer[] = [];
  for (let y = top; y < bottom; y += TILE_HEIGHT) {
    const clip = { x: 0, y, width, height: Math.min(TILE_HEIGHT, bottom - y) };
    pngs.push(await page.screenshot({ ...OPTIONS, fullPage: true, clip }));
  }
  if (bottom - top === total) return { pngs };
  return { pngs, note: `Truncated: pixels ${top} to ${bottom} of ${total}. It starts where the page is scrolled to.` };
}

export async function takePicture(session: Session, fullPage: boolean): Promise<Picture> {
  const picture = await session.unlessAsked(async () =>
    fullPage ? wholePage(session.page) : { pngs: [await session.page.screenshot(OPTIONS)] },
  );
  if (picture) return picture;
  throw new BerthError('E_CONFLICT', session.question);
}
