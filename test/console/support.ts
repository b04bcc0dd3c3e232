import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import type { Berth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import type { Person } from '../support/people.ts';

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

/** Fails the test if the page throws, breaks its Content Security Policy, opens an alert or asks another origin for anything. */
export async function watch(page: Page, berth: Berth) {
  const problems: string[] = [];
  await page.exposeFunction('reportViolation', (violation: string) => problems.push(violation));
  await page.addInitScript(() =>
    addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI, sourceFile }) =>
      (window as any).reportViolation(`${violatedDirective} refused ${blockedURI} in ${sourceFile}`),
    ),
  );
  page.on('pageerror', (error) => problems.push(String(error.stack)));
  page.on('dialog', (dialog) => void (problems.push(`alert: ${dialog.message()}`) && dialog.dismiss()));
  page.on('request', (request) => request.url().startsWith(berth.url) || problems.push(`asked for ${request.url()}`));
  onTestFinished(() => expect(problems).toEqual([]));
  return problems;
}

/** Chromium for a whole test file. Each `open` is a watched page of the console, signed in as that person. */
export function useConsole(berth: Berth) {
  const chromium = useChromium();
  return {
    visitor: chromium.visitor,
    async open(person: Person, path: string, options: BrowserContextOptions = {}) {
      const page = await chromium.visitor({ reducedMotion: 'reduce', ...options });
      page.setDefaultTimeout(30_000);
      const [name, value] = person.cookie.split('=') as [string, string];
      await page.context().addCookies([{ name, value, url: berth.url }]);
      await watch(page, berth);
      await page.goto(`${berth.url}/console${path}`);
      return page;
    },
  };
}

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) => scope.getByRole('button', { name, exact: true });
export const link = (scope: Scope, name: string | RegExp) => scope.getByRole('link', { name });
export const row = (scope: Scope, text: string) => scope.getByRole('listitem').filter({ hasText: text });
export const dialog = (page: Page) => page.getByRole('dialog');

export function sees(scope: Scope, text: string | RegExp) {
  return scope.getByText(text).first().waitFor();
}

export async function chooseFromMenu(page: Page, subject: string, item: string) {
  await button(page, `More for ${subject}`).click();
  await page.getByRole('menuitem', { name: item }).click();
}

/** Presses a dialog's button, and waits until the server has accepted it. */
export async function submit(page: Page, name: string) {
  const pressed = button(dialog(page), name);
  await pressed.click();
  await pressed.waitFor({ state: 'detached' });
}

/** The token or link that a dialog shows once. */
export async function shownOnce(page: Page) {
  const value = await dialog(page).locator('pre').innerText();
  await submit(page, 'Done');
  return value;
}

/** Scrolls a list that reads more as it goes, until it shows this text. */
export async function scrollToEnd(list: Locator, text: RegExp) {
  await list.waitFor();
  await expect
    .poll(async () => {
      await list.evaluate((frame) => frame.scrollTo(0, frame.scrollHeight));
      return list.getByText(text).count();
    })
    .toBe(1);
}
