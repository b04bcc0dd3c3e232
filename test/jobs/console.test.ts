import { expect } from 'vitest';
import { button, chooseFromMenu, dialog, PHONE, row, sees, submit, useConsole } from '../console/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { post, waitingFor } from './support.ts';

const berth = useBerth();
const { open } = useConsole(berth);

needs('chromium')(
  'a teammate saves, runs, reads, edits and deletes a job, and a viewer only reads it',
  async () => {
    const page = await open(await addPerson(berth, 'ada'), '/workspaces/default/jobs');
    await button(page, 'New job').click();
    await dialog(page).getByLabel('Name').fill('Nightly');
    await dialog(page)
      .getByLabel('Command')
      .fill(`echo "<b>$((6 * 7))</b>"; ${waitingFor('go')}; exit 3`);
    await dialog(page).getByLabel('Schedule').fill('at night');
    await dialog(page).getByLabel('Give it a secret URL').check();
    await button(dialog(page), 'Save').click();
    await sees(dialog(page), /five fields/);
    await dialog(page).getByLabel('Schedule').fill('0 3 1 1 *');
    await submit(page, 'Save');

    await button(page, 'Run now').click();
    await sees(page.getByRole('log'), '<b>42</b>');
    berth.write({ go: '' });
    await sees(page, 'exit code 3');
    const url = await page.getByText('/triggers/').innerText();

    await chooseFromMenu(page, 'nightly', 'Edit');
    await dialog(page).getByLabel('Command').fill('cat "$BERTH_JOB_INPUT"');
    await submit(page, 'Save');
    await post(url, 'from a button');
    await row(page, 'Succeeded')
      .getByRole('link', { name: /by its URL/ })
      .click();
    await sees(page, 'from a button');

    const watching = await open(await addPerson(berth, 'vic', 'viewer'), '/workspaces/default/jobs', PHONE);
    await sees(watching, 'from a button');
    expect(await watching.getByText(/Run now|New job|\/triggers\//).count()).toBe(0);
    expect(await watching.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);

    await chooseFromMenu(page, 'nightly', 'Delete');
    await submit(page, 'Delete');
    await sees(page, 'No jobs');
  },
  180_000,
);
