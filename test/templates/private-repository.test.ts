import { expect } from 'vitest';
import { useGitea, withGitea } from '../git/gitea.ts';
import { Checkout } from '../git/support.ts';
import { addPerson } from '../support/people.ts';
import { built, poolHas } from './support.ts';

const { gitea, berth } = useGitea();
const ssh = (name: string) => `git@gitea.forge.test:ada/${name}.git`;

withGitea("a build reads with the owner's connection, and a member who has none gets the tip and no more", async () => {
  await gitea.repository('library', { 'lib.txt': 'from the library\n' });
  const author = await Checkout.create(berth.agent, 'author', await gitea.repository('shop'));
  const publish = (command: string) =>
    author.sh(`${command} && git add . && git commit -qm Change && git push -q origin work`);
  await publish(`git switch -qc work && git submodule -q add ${ssh('library')} && git lfs install --local &&
    git lfs track '*.bin' && echo one > one.bin`);

  await berth.api('PUT', '/api/templates/:name', {
    name: 'shop',
    git_url: `${ssh('shop')}#work`,
    git_connection: 'owner/forge',
    setup: 'git push origin HEAD:from-build; echo "push: $?" > ~/outcome; env > ~/variables',
    pool: 1,
  });
  expect(await built(berth, 'shop')).toMatchObject({ state: 'ready', failure: null });
  expect(Object.keys(await gitea.refs('shop'))).toEqual(['refs/heads/main', 'refs/heads/work']);
  await poolHas(berth, 'shop', 1);

  await publish('echo two > two.bin');
  const { agent } = await addPerson(berth, 'bob');
  const { text, data } = await agent.call('create_workspace', { name: 'bobs', template: 'shop' });
  expect(text).toContain("to the branch's tip");
  expect(data).toMatchObject({ git: { uncommitted: 0, canPush: false } });
  const bobs = new Checkout(agent, 'bobs');
  expect(await bobs.sh('cat one.bin two.bin library/lib.txt ~/outcome')).toBe(
    'one\ntwo\nfrom the library\npush: 128\n',
  );
  expect(await bobs.sh('cat ~/variables .git/config')).not.toContain(gitea.token);
  await bobs.refused(`git ls-remote ${gitea.url}/ada/shop.git`);

  const { id } = await built(berth, 'shop');
  await berth.api('DELETE', '/api/git/connections/:name', { name: 'forge' });
  await berth.api('POST', '/api/templates/:name/builds', { name: 'shop' });
  expect((await built(berth, 'shop', id)).failure).toContain('No owner has the git connection "owner/forge"');
  expect((await agent.call('create_workspace', { name: 'late', template: 'shop' })).text).toContain('may be behind');
});
