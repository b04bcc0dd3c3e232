import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, dialog, link, PHONE, row, sees, submit, useConsole } from './support.ts';

const berth = useBerth({ config: { policy: { preset: 'careful' } } });
const web = useConsole(berth);
const inChromium = needs('chromium');
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

const run = (command: string, rest = {}) => ada.agent.attempt('run_terminal_command', { command, ...rest });

inChromium('on a phone, a waiting command is announced on any page, shown exactly, and allowed once', async () => {
  const page = await web.open(ada, '/workspaces', PHONE);
  const command = `echo "$WORD" # ${'long'.repeat(60)}`;
  const call = run(command, { env: { WORD: 'from-a-variable' } });
  await link(page, '1 waiting').tap();
  const card = page.getByRole('article');
  await card.getByText(command, { exact: true }).waitFor();
  await sees(card, 'from-a-variable');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  expect((await button(card, 'Refuse').boundingBox())!.height).toBeGreaterThanOrEqual(40);
  await button(card, 'Allow once').tap();
  expect((await call).data.stdout).toBe('from-a-variable\n');
  await sees(page, 'Nothing is waiting');
  await sees(page.getByRole('region', { name: 'Earlier' }), 'Allowed');
});

inChromium('a write is shown as a diff, and a refusal gives the agent the reason', async () => {
  berth.write({ 'app.yaml': 'replicas: 1\n' });
  const page = await web.open(ada, '/approvals');
  const call = ada.agent.fail('write_text_file', { path: 'app.yaml', content: 'replicas: 9\n' });
  await sees(page.locator('[data-kind=removed]'), '-replicas: 1');
  await sees(page.locator('[data-kind=added]'), '+replicas: 9');
  await button(page, 'Refuse').click();
  await dialog(page).getByLabel('Reason').fill('Three are enough');
  await submit(page, 'Refuse');
  expect((await call).message).toContain('Three are enough');
  expect(berth.read('app.yaml')).toBe('replicas: 1\n');
});

inChromium('what is always allowed is not asked again, until that is taken back', async () => {
  const page = await web.open(ada, '/approvals');
  const first = run('echo again');
  await button(page, 'Always allow').click();
  await first;
  expect((await run('echo again')).data.stdout).toBe('again\n');
  await button(row(page, 'echo again'), 'Ask again').click();
  await page.getByRole('region', { name: 'Always allowed' }).waitFor({ state: 'detached' });
  const third = run('echo again');
  await button(page, 'Allow once').click();
  await third;
});

inChromium('the call that moves up into the place of a decided one cannot be allowed by the same tap', async () => {
  const page = await web.open(ada, '/approvals');
  const first = run('touch first');
  await sees(page.getByRole('article'), 'touch first');
  const second = run('touch second');
  await button(page, 'Allow once').nth(1).click({ trial: true });
  await page.evaluate(() => {
    const cards = () => [...document.querySelectorAll('article')];
    const tap = () => cards()[0]?.querySelector<HTMLElement>('.decisions button')?.click();
    const watcher = new MutationObserver(() => {
      if (cards().length > 1) return;
      watcher.disconnect();
      tap();
    });
    watcher.observe(document.body, { childList: true, subtree: true });
    tap();
  });
  await first;
  await expect.poll(() => page.getByRole('article').count()).toBe(1);
  await button(page, 'Refuse').click();
  await submit(page, 'Refuse');
  expect((await second).isError).toBe(true);
  expect(existsSync(join(berth.files, 'second'))).toBe(false);
});
