import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { chromium, type Locator, type Page } from 'playwright-core';
import { auditFolder } from '../server/kernel/audit/files.ts';
import { AuditLog } from '../server/kernel/audit/log.ts';
import { findProgram } from '../test/support/programs.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { ms, type Row } from './support/report.ts';
import { median, percentile, timeOf } from './support/timing.ts';

const ENTRIES = 100_000;
const DIFF_LINES = 10_000;
const FRAMES = 240;
/** Fast scrolling: 6,000 pixels a second. */
const PIXELS_A_FRAME = 100;
/** Two frames of a 60 Hz screen. */
const SMOOTH_MS = 34;

function fillAuditLog(dataDir: string): void {
  const log = new AuditLog(auditFolder(dataDir), 2 ** 30, pino({ level: 'silent' }));
  const call = { event: 'call', member: 'owner', token: 'agent', workspace: 'default', outcome: 'ok', durationMs: 12 };
  for (let number = 1; number <= ENTRIES; number++)
    log.append({ ...call, tool: 'run_terminal_command', input: { command: `npm test -- case-${number}.ts` } });
  log.close();
}

async function scrolling(work: string, list: Locator): Promise<Row> {
  const devtools = await list.page().context().newCDPSession(list.page());
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const frames = await list.evaluate(
    async (frame, [count, pixels]) => {
      const times = [await new Promise<number>(requestAnimationFrame)];
      while (times.length <= count) {
        frame.scrollTop += pixels;
        times.push(await new Promise<number>(requestAnimationFrame));
      }
      return times.slice(1).map((time, index) => time - (times[index] as number));
    },
    [FRAMES, PIXELS_A_FRAME] as const,
  );
  const { metrics } = await devtools.send('Performance.getMetrics');
  await devtools.detach();
  const busySeconds = metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN;
  const slow = percentile(frames, 0.95);
  return {
    work,
    figure: `${ms(median(frames))} a frame, ${ms(slow)} at the 95th percentile`,
    beside: `the page's own thread works ${ms((1000 * busySeconds) / FRAMES)} a frame`,
    goal: `${SMOOTH_MS} ms at the 95th percentile`,
    met: slow <= SMOOTH_MS,
  };
}

/** From a click or a key until a text is on the screen. */
async function showing(work: string, page: Page, text: string | RegExp, act: () => Promise<unknown>): Promise<Row> {
  const elapsed = await timeOf(async () => {
    await act();
    await page.getByText(text).first().waitFor();
  });
  return { work, figure: ms(elapsed) };
}

async function measureAudit(page: Page): Promise<Row[]> {
  const list = page.getByRole('region', { name: 'Entries' });
  const search = page.getByLabel('Search the log');
  const rows = [
    await showing('Console: open an audit log of 100,000 entries', page, `case-${ENTRIES}.ts`, () =>
      page.getByRole('link', { name: 'Audit log' }).click(),
    ),
    await showing('… then until its chain is checked', page, 'The chain is intact', async () => {}),
    await scrolling('… scroll it', list),
  ];
  while ((await list.getByText('case-1.ts').count()) === 0) {
    await list.evaluate((frame) => frame.scrollTo(0, frame.scrollHeight));
    await page.waitForTimeout(50);
  }
  await list.evaluate((frame) => frame.scrollTo(0, frame.scrollHeight / 2));
  rows.push(await scrolling('… scroll it with all 100,000 in the page', list));
  rows.push(await showing('… search for its oldest entry', page, /^1 entry/, () => search.fill('case-1.ts')));
  return rows;
}

async function measureDiff(page: Page, { server, call, files }: RunningBerth): Promise<Row[]> {
  await call('create_checkpoint', { label: 'Before' });
  const lines = Array.from({ length: DIFF_LINES }, (_, index) => `export const value${index} = compute(${index});\n`);
  writeFileSync(join(files, 'values.ts'), lines.join(''));
  await page.goto(`${server.url}/console/workspaces/default`);
  const changes = page.getByRole('link', { name: 'Changes' });
  await changes.waitFor();
  return [
    await showing('Console: open a diff of 10,000 lines', page, 'value0 =', () => changes.click()),
    await scrolling('… scroll it', page.getByRole('region', { name: 'Diff' })),
  ];
}

/** In headless Chromium with no GPU. */
export function measureConsole(): Promise<Row[]> {
  return withBerth({}, async (berth) => {
    const { server } = berth;
    await server.stop();
    fillAuditLog(server.dataDir);
    await server.start();
    const browser = await chromium.launch({ executablePath: findProgram('chromium'), args: ['--disable-gpu'] });
    try {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      page.setDefaultTimeout(120_000);
      await page.goto(/Console +(\S+)/.exec(server.output)?.[1] ?? '');
      await page.getByLabel('Password').fill('a password for the benchmark');
      await page.keyboard.press('Enter');
      await page.getByRole('article').waitFor();
      return [...(await measureAudit(page)), ...(await measureDiff(page, berth))];
    } finally {
      await browser.close();
    }
  });
}
