import { afterEach, describe, expect, vi } from 'vitest';
import { addPerson } from '../support/people.ts';
import { useGitea, withGitea } from './gitea.ts';
import { Checkout } from './support.ts';

const { gitea, berth } = useGitea({ env: { BERTH_QUOTA_WORKSPACES: '100' } });

/** A workspace on a new repository that also has someone else's branch, `release`. */
async function checkout(name: string, branch = '') {
  const url = await gitea.repository(name);
  await gitea.commit(name, { released: '1' }, { branch: 'main', new_branch: 'release' });
  return Object.assign(await Checkout.create(berth.agent, name, `${url}#${branch}`), { url });
}

const setRules = (changes: object, workspace?: string) => berth.api('PATCH', '/api/git/rules', { changes, workspace });
const lastPush = () => berth.auditEntries().findLast(({ event }) => event === 'git.push');
const pendingApproval = () => vi.waitUntil(async () => (await berth.api('GET', '/api/approvals')).approvals[0], 60_000);

afterEach(() =>
  setRules({ own_branches: null, other_branches: null, tags: null, deletions: null, push_options: null }),
);

describe('by default', () => {
  withGitea(
    'a workspace pushes new branches and its own, also by force, and the audit log says who pushed what',
    async () => {
      const work = await checkout('own');
      const first = await work.commit();
      await work.sh('git push -q origin HEAD:topic');
      const second = (
        await work.sh('git commit -q --amend -m Other && git push -qf origin HEAD:topic && git rev-parse HEAD')
      ).trim();
      expect(lastPush()).toMatchObject({
        member: 'owner',
        token: expect.any(String),
        workspace: 'own',
        outcome: 'ok',
        detail: `${gitea.url}/ada/own refs/heads/topic ${first} -> ${second}`,
      });

      const other = await Checkout.create(berth.agent, 'own-other', work.url);
      expect(await other.refused('git push -f origin main:topic')).toContain('this workspace did not create');
      await berth.call('create_workspace', { name: 'own-fork', from_workspace: 'own' });
      const fork = new Checkout(berth.agent, 'own-fork');
      const third = await fork.commit();
      await fork.sh('git push -q origin HEAD:topic');
      expect((await gitea.refs('own'))['refs/heads/topic']).toBe(third);
    },
  );

  withGitea('all else is refused whole, with the reason in the output of git', async () => {
    const work = await checkout('refused', 'main');
    await work.commit();
    await work.sh('git push -q origin HEAD:topic && git tag v1');
    const before = await gitea.refs('refused');
    const attempts = {
      'origin main':
        /remote: Berth: .*pushing to main, the default branch\. Push a new branch.*\[remote rejected\] main -> main/s,
      '-f origin main:release': /release, which this workspace did not create/,
      'origin v1': /pushing the tag v1/,
      'origin :topic': /deleting topic/,
      '-o merge_request.create origin main:new': /push options/,
      'origin main:refs/for/main/topic': /refs\/for\/main\/topic, which is no branch/,
      'origin main:refs/heads/refs/heads/main': /which is no branch/,
      'origin main:new main': /main -> new \(Berth refused another ref/,
      [`${work.url.replace('ada/refused.git', 'ADA/Refused')} main`]: /the default branch/,
    };
    for (const [rest, reason] of Object.entries(attempts)) {
      expect(await work.refused(`git push ${rest}`), rest).toMatch(reason);
      expect(lastPush()?.outcome).toBe('E_DENIED');
    }
    await work.sh('head -c 5000000 /dev/urandom > large && git add large && git commit -qm Large');
    expect(await work.refused('git push origin main')).toContain('the default branch');
    expect(await gitea.refs('refused')).toEqual(before);
  });

  withGitea('it pushes the branch that it was created on', async () => {
    const work = await checkout('origin', 'release');
    const sha = await work.commit();
    await work.sh('git push -q');
    expect((await gitea.refs('origin'))['refs/heads/release']).toBe(sha);
  });

  withGitea('a request made by hand is held to the same rules', async () => {
    const work = await checkout('by-hand');
    const before = await gitea.refs('by-hand');
    const sha = await work.commit();
    await work.sh('git push -q origin HEAD:topic');
    const line = (text: string) => `${(text.length + 4).toString(16).padStart(4, '0')}${text.replace('\0', '\\000')}`;
    const post = (start: string, filter = 'cat', header = '') =>
      work.sh(`{ printf '${start}'; git pack-objects --stdout -q </dev/null; } | ${filter} | curl -s -u "berth:$BERTH_GIT_PASS" ${header} \
        -H 'Content-Type: application/x-git-receive-pack-request' --data-binary @- ${work.url}/git-receive-pack`);
    const command = (from: string, branch: string) =>
      `${line(`${from} ${sha} refs/heads/${branch}\0report-status`)}0000`;
    const none = '0'.repeat(40);

    expect(await post(command(none, 'made'))).toContain('ok refs/heads/made');
    expect(await post(command(before['refs/heads/main']!, 'main'))).toContain("ng refs/heads/main Berth's push rules");
    expect(await post(command(none, 'zipped'), 'gzip', "-H 'Content-Encoding: gzip'")).toContain('it is compressed');
    expect(await post('00zz')).toContain('Berth cannot check it');
    // Calling a branch new neither moves it nor makes it the workspace's own.
    expect(await post(command(none, 'main'))).toContain('ng refs/heads/main');
    expect(await work.refused('git push origin main')).toContain('the default branch');
    expect(await gitea.refs('by-hand')).toEqual({ ...before, 'refs/heads/topic': sha, 'refs/heads/made': sha });
  });

  withGitea("open_pull_request neither pushes another's branch nor changes its request", async () => {
    const work = await checkout('theirs');
    await gitea.api('POST', '/repos/ada/theirs/pulls', { head: 'release', base: 'main', title: 'Theirs' });
    await work.sh('git switch -q release');
    const refusal = { code: 'E_DENIED', message: expect.stringContaining('this workspace did not create') };
    expect(await work.fail('open_pull_request', { title: 'Mine' })).toMatchObject(refusal);
    await work.commit();
    expect(await work.fail('open_pull_request', { title: 'Mine' })).toMatchObject(refusal);
    expect((await work.read()).data.title).toBe('Theirs');
  });
});

describe('an owner', () => {
  withGitea('changes a rule for every workspace or for one, and a member cannot', async () => {
    const work = await checkout('changed');
    expect((await berth.cli('git', 'rules', 'tags=allow', 'Deletions=allow')).stdout).toMatch(/tags +allow +yes/);
    await work.sh('git tag v1 && git push -q origin v1 main:topic && git push -q origin :topic');
    expect(await work.refused('git push origin :release')).toContain('did not create');
    await berth.cli('git', 'rules', 'tags=deny', '--workspace', 'changed');
    await berth.call('create_workspace', { name: 'changed-fork', from_workspace: 'changed' });
    for (const each of [work, new Checkout(berth.agent, 'changed-fork')])
      await each.refused('git tag v2 && git push origin v2');
    expect((await berth.cli('git', 'rules', 'tag=allow')).exitCode).toBe(1);
    const { api } = await addPerson(berth, 'bo');
    await expect(api('PATCH', '/api/git/rules', { changes: { tags: 'allow' } })).rejects.toMatchObject({ status: 403 });
  });

  withGitea('makes a push wait for approval, which allows it once or always, or refuses it with a reason', async () => {
    const work = await checkout('asked');
    await setRules({ other_branches: 'ask' });
    const before = await gitea.refs('asked');
    const sha = await work.commit();
    const refused = work.refused('git push origin main');
    const first = await pendingApproval();
    expect(first).toMatchObject({
      tool: 'git push',
      workspace: 'asked',
      summary: `git push ${gitea.url}/ada/asked refs/heads/main`,
    });
    expect((await berth.api('GET', '/api/approvals/:id', { id: first.id })).input).toMatchObject({
      updates: [{ to: sha }],
    });
    expect((await berth.call('run_terminal_command', { workspace: 'asked', command: 'true' })).text).toContain(
      first.url,
    );
    await berth.api('POST', '/api/approvals/:id', { id: first.id, decision: 'refuse', reason: 'Not on a Friday' });
    expect(await refused).toContain('Not on a Friday');
    expect(await gitea.refs('asked')).toEqual(before);

    for (const decision of ['once', 'always'] as const) {
      await work.commit();
      const pushed = work.sh('git push -q origin main');
      await berth.api('POST', '/api/approvals/:id', { id: (await pendingApproval()).id, decision });
      await pushed;
    }
    const last = await work.commit();
    await work.sh('git push -q origin main');
    expect((await gitea.refs('asked'))['refs/heads/main']).toBe(last);
  });

  withGitea('is asked once for open_pull_request, and no longer once git has given up', async () => {
    const work = await checkout('held');
    await setRules({ own_branches: 'ask' }, 'held');
    await work.commit();
    const { id } = (
      await berth.call('start_background_process', { workspace: 'held', command: 'git push origin HEAD:gone' })
    ).data;
    const abandoned = await pendingApproval();
    await berth.call('stop_background_process', { workspace: 'held', id });
    await expect
      .poll(async () => (await berth.api('GET', '/api/approvals/:id', { id: abandoned.id })).status)
      .toBe('withdrawn');

    const opened = work.open({ title: 'Held' });
    await berth.api('POST', '/api/approvals/:id', { id: (await pendingApproval()).id, decision: 'once' });
    expect((await opened).number).toBe(1);
    expect(await gitea.refs('held')).not.toHaveProperty(['refs/heads/gone']);
  });

  withGitea("holds an agent's running push with a pause, while a person's terminal still pushes", async () => {
    const work = await checkout('paused');
    const where = { workspace: 'paused' };
    const command = 'until [ -e go ]; do sleep 0.1; done; git push origin HEAD:by-agent';
    const { id } = (await berth.call('start_background_process', { ...where, command })).data;
    await work.sh(`echo 'touch go; until git push origin HEAD:by-person; do :; done' > ~/.bashrc`);
    await berth.api('POST', '/api/workspaces/:workspace/pause', where);
    await berth.api('POST', '/api/workspaces/:workspace/terminals', where);
    await expect.poll(() => lastPush()?.detail).toContain('by-person');
    expect(lastPush()).not.toHaveProperty('token');
    expect(await gitea.refs('paused')).not.toHaveProperty(['refs/heads/by-agent']);
    await berth.api('POST', '/api/workspaces/:workspace/resume', where);
    expect((await berth.call('read_process_output', { ...where, id, wait_for: 'new branch' })).text).toContain(
      'by-agent',
    );
  });
});
