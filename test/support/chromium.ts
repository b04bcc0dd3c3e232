import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core';
import { afterAll, onTestFinished } from 'vitest';
import { findProgram } from './programs.ts';

export const QUIET_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // Every name leads to this machine, so a test can use `app.example.test` and nothing leaves.
  '--host-resolver-rules=MAP * 127.0.0.1',
];

/**
 * A person's Chromium for a whole test file, started on first use. Its tests are declared with `needs('chromium')`.
 * Each `visitor()` is a page with cookies of its own, closed when the test ends.
 */
export function useChromium() {
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());
  return {
    async visitor(options: BrowserContextOptions = {}) {
      browser ??= chromium.launch({ executablePath: findProgram('chromium'), args: QUIET_FLAGS });
      const context = await (await browser).newContext(options);
      context.setDefaultTimeout(60_000);
      onTestFinished(() => context.close());
      return context.newPage();
    },
  };
}
