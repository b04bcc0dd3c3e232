import { expect } from 'vitest';
import { useReceiver } from '../handover/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, dialog, row, sees, shownOnce, submit, useConsole } from './support.ts';

const receiver = useReceiver();
const berth = useBerth({}, ({ env }) => {
  env.BERTH_NOTICE_PRIVATE_HOSTS = receiver.host;
});
const web = useConsole(berth);
const inChromium = needs('chromium');

inChromium('a member chooses a channel, tries it, and reads what an agent sent', async () => {
  const ada = await addPerson(berth, 'ada');
  const page = await web.open(ada, '/settings/notices');
  await button(page, 'Choose a channel').click();
  await dialog(page).getByLabel('Send by').selectOption('webhook');
  await dialog(page).getByLabel('Webhook address').fill(` ${receiver.url}/hook `);
  await button(dialog(page), 'Save').click();
  await sees(page, 'signing secret');
  expect(await shownOnce(page)).toMatch(/^whsec_/);
  await ada.agent.call('send_notice', { message: '<b>Ready</b>' });
  await button(page, 'Send a test').click();
  await sees(page, 'Sent by a webhook');
  await sees(row(page, 'writes from default'), '<b>Ready</b>');
  expect(receiver.taken('/hook')).toHaveLength(2);
});

inChromium("a member sees what failed, and edits the notes without overwriting an agent's", async () => {
  const bo = await addPerson(berth, 'bo');
  await berth.call('update_workspace', { description: 'The shop', notes: '<i>Next:</i> the cart' });
  await berth.call('run_terminal_command', { command: 'echo no such column; exit 3' });
  const page = await web.open(bo, '/workspaces');
  await sees(page.getByRole('article', { name: 'default' }), 'The shop');
  await sees(page.getByRole('article', { name: 'default' }), 'Something failed');
  await page.getByRole('link', { name: 'default' }).click();
  const notes = page.getByRole('region', { name: 'Notes' });
  await sees(notes, '<i>Next:</i> the cart');
  await button(page, 'Dismiss').click();
  await page.getByRole('region', { name: 'Failures' }).waitFor({ state: 'detached' });

  await button(page, 'Edit notes').click();
  await berth.call('update_workspace', { notes: 'The cart is done' });
  await button(dialog(page), 'Save').click();
  await sees(dialog(page), 'Somebody changed');
  await button(dialog(page), 'Cancel').click();
  await sees(notes, 'The cart is done');
  await button(page, 'Edit notes').click();
  await dialog(page).getByRole('textbox', { name: 'Notes' }).fill('Now the checkout');
  await submit(page, 'Save');
  expect((await berth.call('workspace_info')).data).toMatchObject({ notes: 'Now the checkout', notesBy: 'bo' });
});
