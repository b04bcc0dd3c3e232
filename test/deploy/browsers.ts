import { launch, type Page } from 'puppeteer-core';
import { onTestFinished } from 'vitest';
import { QUIET_FLAGS } from '../support/chromium.ts';
import { findProgram } from '../support/programs.ts';

const PATIENCE_MS = 120_000;

/** By Debian's name for the program. In both, every name leads to this machine, so nothing leaves. */
const BROWSERS = {
  chromium: { browser: 'chrome', args: [...QUIET_FLAGS, '--no-sandbox'] },
  'firefox-esr': {
    browser: 'firefox',
    extraPrefsFirefox: {
      'network.dns.forceResolve': '127.0.0.1',
      'network.trr.mode': 5,
      'network.proxy.type': 0,
      // Without a GPU, animations take the processor from the page on a busy machine.
      'ui.prefersReducedMotion': 1,
      'layout.frame_rate': 10,
    },
  },
} satisfies Record<string, Parameters<typeof launch>[0]>;

/** A page for the current test. Puppeteer drives it, because Playwright sends commands that Firefox ESR lacks. */
export async function openPage(program: keyof typeof BROWSERS) {
  const browser = await launch({
    ...BROWSERS[program],
    executablePath: findProgram(program),
    // The browser does not know Caddy's own authority. ingress.test.ts verifies the certificate.
    acceptInsecureCerts: true,
    defaultViewport: { width: 1280, height: 800 },
    timeout: PATIENCE_MS,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}

export const byRole = (page: Page, role: string, name: string) =>
  page.locator(`::-p-aria([name="${name}"][role="${role}"])`);

export const press = (page: Page, name: string) => byRole(page, 'button', name).click();

export const follow = (page: Page, text: string) => page.locator(`a ::-p-text(${text})`).click();

export async function sees(page: Page, text: string, within = 'body') {
  const shows = (selector: string, wanted: string) => document.querySelector(selector)?.textContent?.includes(wanted);
  await page.waitForFunction(shows, { polling: 200 }, within, text);
}
