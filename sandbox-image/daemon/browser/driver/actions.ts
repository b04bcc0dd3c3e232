import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import type { Interaction } from '../../../protocol/browser.ts';
import { BerthError } from '../../../protocol/errors.ts';
import { awaitLoad, goBack, navigate, reload } from './navigation.ts';
import type { Session } from './session.ts';

const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_TIMEOUT_MS = 30_000;
const DEFAULT_PAUSE_MS = 1000;
/** Longer text is put in at once: a key at a time takes milliseconds each. */
const MOST_KEYSTROKES = 200;

type Action = (session: Session, input: Interaction, timeout: number) => Promise<unknown>;

function needed<Name extends keyof Interaction>(input: Interaction, name: Name): NonNullable<Interaction[Name]> {
  const value = input[name];
  if (value === undefined) throw new BerthError('E_INVALID_ARGUMENT', `Action ${input.action} needs "${name}".`);
  return value as NonNullable<Interaction[Name]>;
}

async function locate({ page }: Session, typed: string): Promise<Locator> {
  const ref = /^\W*(?:ref=)?((?:f\d+)?e\d+)\W*$/i.exec(typed)?.[1]?.toLowerCase();
  if (!ref) {
    throw new BerthError('E_INVALID_ARGUMENT', 'A ref is a name from the snapshot, such as e12. It is not a selector.');
  }
  const locator = page.locator(`aria-ref=${ref}`);
  if ((await locator.count().catch(() => 0)) > 0) return locator;
  throw new BerthError('E_STALE_REF', `${ref} is not on the page now. browser_snapshot gives the current refs.`);
}

async function fill(field: Locator, text: string, timeout: number): Promise<unknown> {
  const kind = await field.evaluate((node) => node.getAttribute('role') ?? (node as HTMLInputElement).type);
  if (kind?.startsWith('select')) return select(field, text, timeout);
  if (!/^(checkbox|radio|switch)$/.test(kind)) return field.fill(text, { timeout });
  if (/^(true|false)$/i.test(text)) return field.setChecked(/true/i.test(text), { timeout });
  throw new BerthError('E_INVALID_ARGUMENT', `A ${kind} is filled with true or false.`);
}

async function select(list: Locator, value: string, timeout: number): Promise<unknown> {
  const options = await list.evaluate((node) =>
    node instanceof HTMLSelectElement ? [...node.options].map(({ label, value }) => ({ label, value })) : undefined,
  );
  if (!options) throw new BerthError('E_INVALID_ARGUMENT', 'That is not a <select>. Click it, then click an option.');
  const index = options.findIndex((option) => option.value === value || option.label === value.trim());
  if (index >= 0) return list.selectOption({ index }, { timeout });
  const labels = options.map(({ label }) => label).join(', ');
  throw new BerthError('E_NOT_FOUND', `The list has no such option. It has: ${labels.slice(0, 1000)}.`);
}

const ACTIONS: Record<Interaction['action'], Action> = {
  click: async (session, input, timeout) => (await locate(session, needed(input, 'ref'))).click({ timeout }),
  hover: async (session, input, timeout) => (await locate(session, needed(input, 'ref'))).hover({ timeout }),
  select: async (session, input, timeout) =>
    select(await locate(session, needed(input, 'ref')), input.text ?? needed(input, 'value'), timeout),

  async type(session, input, timeout): Promise<void> {
    const text = input.value ?? needed(input, 'text');
    const field = input.ref ? await locate(session, input.ref) : undefined;
    const { keyboard } = session.page;
    if (input.clear) await (field ?? session.page.locator(':focus')).clear({ timeout });
    else await field?.press('Control+End', { timeout });
    await (text.length > MOST_KEYSTROKES ? keyboard.insertText(text) : keyboard.type(text));
    if (input.key) await keyboard.press(input.key);
  },

  async fill(session, input, timeout): Promise<void> {
    const fields = input.ref
      ? [{ ref: input.ref, text: input.value ?? needed(input, 'text') }]
      : needed(input, 'fields');
    // All are found first, so that a stale ref leaves no form half filled.
    const found = await Promise.all(fields.map(async ({ ref, text }) => ({ field: await locate(session, ref), text })));
    for (const { field, text } of found) await fill(field, text, timeout);
  },

  async press(session, input, timeout): Promise<void> {
    const key = needed(input, 'key')
      .replace(/\bctrl\b/i, 'Control')
      .replace(/\b[a-z](?=[a-z\d])/g, (first) => first.toUpperCase());
    await (input.ref ? (await locate(session, input.ref)).press(key, { timeout }) : session.page.keyboard.press(key));
  },

  async scroll(session, { ref, dx, dy }, timeout): Promise<void> {
    const { mouse } = session.page;
    const target = ref ? await locate(session, ref) : undefined;
    if (target && dx === undefined && dy === undefined) return target.scrollIntoViewIfNeeded({ timeout });
    const { width = 0, height = 0 } = session.page.viewportSize() ?? {};
    await (target ? target.hover({ timeout }) : mouse.move(width / 2, height / 2));
    await mouse.wheel(dx ?? 0, dy ?? (dx === undefined ? height : 0));
  },

  async wait(session, { ref, text, timeoutMs }, timeout): Promise<void> {
    if (text) return session.page.getByText(text).filter({ visible: true }).first().waitFor({ timeout });
    return ref ? (await locate(session, ref)).waitFor({ timeout }) : sleep(timeoutMs ? timeout : DEFAULT_PAUSE_MS);
  },

  navigate: (session, input) => navigate(session, needed(input, 'url')),
  back: goBack,
  reload,
  // Answered before the page is touched.
  dialog: async () => {},
};

async function answerDialog(session: Session, { value = 'accept', text }: Interaction): Promise<void> {
  const { dialog } = session;
  if (!dialog) throw new BerthError('E_CONFLICT', 'No dialog is open. Alerts are accepted by themselves.');
  if (!/^(accept|dismiss)$/i.test(value)) {
    throw new BerthError('E_INVALID_ARGUMENT', 'value is accept or dismiss. The answer to a prompt goes in text.');
  }
  session.dialog = undefined;
  await (/accept/i.test(value) ? dialog.accept(text ?? dialog.defaultValue()) : dialog.dismiss());
}

export async function interact(session: Session, input: Interaction): Promise<void> {
  if (input.action === 'dialog') {
    await answerDialog(session, input);
    if (session.dialog) return;
  }
  const timeout = Math.min(input.timeoutMs ?? DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
  const before = session.url;
  await session.act(() => ACTIONS[input.action](session, input, timeout));
  if (session.url !== before && !session.dialog) await session.unlessAsked(() => awaitLoad(session));
}

export function upload(session: Session, { ref, path }: { ref: string; path: string }): Promise<void> {
  const timeout = DEFAULT_TIMEOUT_MS;
  return session.act(async () => {
    const control = await locate(session, ref);
    if (await control.evaluate((node) => node.matches('input[type=file]')))
      return control.setInputFiles(path, { timeout });
    const [chooser] = await Promise.all([
      session.page.waitForEvent('filechooser', { timeout }),
      control.click({ timeout }),
    ]);
    await chooser.setFiles(path, { timeout });
  });
}
