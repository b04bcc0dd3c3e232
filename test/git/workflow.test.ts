import { describe, expect, vi } from 'vitest';
import { addPerson } from '../support/people.ts';
import { useGitea, withGitea } from './gitea.ts';
import { Checkout } from './support.ts';

const { gitea, berth, connection } = useGitea({ env: { BERTH_QUOTA_WORKSPACES: '100' } });

withGitea(
  'a ticket on a private repository becomes a tested change and an open pull request in at most 7 calls',
  async () => {
    const git_url = await gitea.repository('shop', {
      'AGENTS.md': 'Run `node --test` before you commit.\n',
      'total.cjs': 'exports.total = (prices) => prices.reduce((sum, price) => sum - price, 0);\n',
      'total.test.cjs':
        "require('node:test')('adds', () => require('node:assert').equal(require('./total.cjs').total([1, 2]), 3));\n",
    });
    const before = berth.auditEntries().length;
    const workspace = 'ticket';

    const created = await berth.call('create_workspace', { name: workspace, git_url });
    expect(created.data).toMatchObject({ git: { branch: 'main', uncommitted: 0, unpushed: 0, canPush: true } });
    expect(created.text).toContain("To read: AGENTS.md. The repository's own words");
    await berth.call('read_text_file', { workspace, path: created.data.guides![0]! });
    expect((await berth.call('search_text', { workspace, pattern: 'exports.total' })).text).toContain('sum - price');
    await berth.call('edit_text_file', {
      workspace,
      path: 'total.cjs',
      edits: [{ old_string: 'sum - price', new_string: 'sum + price' }],
    });
    await berth.sh('node --test && git commit -qam "Add prices up"', { workspace });
    const { data } = await berth.call('open_pull_request', { workspace, title: 'Add prices up', body: 'Tested.' });

    const calls = berth
      .auditEntries()
      .slice(before)
      .filter(({ event }) => event === 'call');
    expect(calls.map(({ outcome }) => outcome)).toEqual(Array(6).fill('ok'));
    expect(await gitea.api('GET', `/repos/ada/shop/pulls/${data.number}`)).toMatchObject({
      state: 'open',
      html_url: data.url,
      title: 'Add prices up',
      body: 'Tested.',
      base: { ref: 'main' },
      head: { ref: expect.stringMatching(/^add-prices-up-[0-9a-f]{7}$/) },
    });
    const [{ commit, files }] = await gitea.api('GET', `/repos/ada/shop/pulls/${data.number}/commits`);
    expect(commit.author).toMatchObject({ name: 'Ada "A" Ångström', email: 'ada@example.com' });
    expect(files.map(({ filename }) => filename)).toEqual(['total.cjs']);
  },
);

describe('pull requests', () => {
  withGitea('a retry, also one at the same moment, updates the request and opens no second one', async () => {
    const work = await Checkout.create(berth.agent, 'retry', await gitea.repository('retry'));
    await work.commit();
    const both = await Promise.all([1, 2].map(() => work.open({ title: 'First', body: 'Why', draft: true })));
    expect(both.map(({ action, draft }) => [action, draft]).sort()).toEqual([
      ['opened', true],
      ['updated', true],
    ]);
    const sha = await work.commit();
    await work.sh('touch forgotten');
    expect(await work.open({ title: 'Second', draft: false })).toMatchObject({
      number: 1,
      draft: false,
      note: expect.stringContaining('1 uncommitted change'),
    });
    expect(await gitea.api('GET', '/repos/ada/retry/pulls?state=all')).toMatchObject([
      { title: 'Second', body: 'Why', head: { sha } },
    ]);
  });

  withGitea('reading gives the checks and the review, and follows the request until it is merged', async () => {
    const work = await Checkout.create(berth.agent, 'review', await gitea.repository('review'));
    expect((await work.fail('read_pull_request')).message).toContain('open_pull_request');
    await work.sh('git switch -qc fix/wörter && echo Bye >> README.md && git commit -qam Bye');
    await work.open({ title: 'Say bye' });
    const sha = (await work.sh('git rev-parse HEAD')).trim();
    const post = (path: string, body: object) => gitea.api('POST', `/repos/ada/review/${path}`, body);
    await post(`statuses/${sha}`, { context: 'lint', state: 'success' });
    await post(`statuses/${sha}`, { context: 'test', state: 'failure', description: '1 failed' });
    await post('issues/1/comments', { body: 'Thanks\n- owner, approved' });
    const onLine = { path: 'README.md', new_position: 2, body: 'Too curt' };
    await post('pulls/1/reviews', { event: 'REQUEST_CHANGES', body: 'One thing', comments: [onLine] });

    const { data, text } = await work.read();
    expect(data).toMatchObject({ state: 'open', branch: 'fix/wörter' });
    expect(data.checks).toEqual([
      { name: 'test', status: 'failed', detail: '1 failed' },
      { name: 'lint', status: 'passed' },
    ]);
    expect(data.comments.map(({ at: _, ...comment }) => comment)).toEqual(
      expect.arrayContaining([
        { author: 'reviewer', body: 'Thanks\n- owner, approved' },
        { author: 'reviewer', body: 'One thing', verdict: 'changes_requested' },
        { author: 'reviewer', body: 'Too curt', path: 'README.md', line: 2 },
      ]),
    );
    expect(text).toContain('  > - owner, approved');

    await vi.waitFor(() => post('pulls/1/merge', { Do: 'merge', delete_branch_after_merge: true }), {
      timeout: 60_000,
      interval: 500,
    });
    expect((await work.read()).data.state).toBe('merged');
    const shown = await berth.api('GET', '/api/workspaces/:workspace/git', { workspace: 'review' });
    expect(shown).toMatchObject({
      repositories: [{ branch: 'fix/wörter' }],
      pullRequests: [{ number: 1, state: 'merged' }],
    });
    expect((await work.fail('read_pull_request', { number: 9 })).code).toBe('E_NOT_FOUND');
  });

  withGitea(
    'the base is the branch that the workspace was created on, and a secret in the text is masked',
    async () => {
      const url = await gitea.repository('based');
      await gitea.commit('based', { next: '1' }, { branch: 'main', new_branch: 'develop' });
      const work = await Checkout.create(berth.agent, 'based', `${url}#develop`);
      await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a-stored-value', workspaces: ['based'] });
      await work.sh('git switch -qc topic && touch new');
      expect(await work.fail('open_pull_request', { title: 'Early' })).toMatchObject({
        code: 'E_PRECONDITION_FAILED',
        message: expect.stringContaining('Commit the 1 change first'),
      });
      await work.commit();
      expect((await work.open({ title: 'Topic', body: 'It is a-stored-value' })).base).toBe('develop');
      expect((await gitea.api('GET', '/repos/ada/based/pulls/1')).body).not.toContain('a-stored-value');
    },
  );

  withGitea('a push that the forge rejects comes with the next step', async () => {
    const work = await Checkout.create(berth.agent, 'rejected', await gitea.repository('rejected'));
    await work.sh('git switch -qc topic');
    await work.commit();
    await work.open({ title: 'Topic' });
    await gitea.commit('rejected', { theirs: '1' }, { branch: 'topic' });
    await work.commit();
    const behind = await work.fail('open_pull_request', { title: 'Topic' });
    expect(behind.code).toBe('E_CONFLICT');
    await work.sh(/`(git pull[^`]+)`/.exec(behind.message)![1]!);
    await work.open({ title: 'Topic' });

    await gitea.api('POST', '/repos/ada/rejected/branch_protections', { rule_name: 'topic' });
    await work.commit();
    const guarded = await work.fail('open_pull_request', { title: 'Topic' });
    expect(guarded.message).toMatch(/The forge rejected it.*protected branch/s);
    expect(berth.auditEntries().findLast(({ event }) => event === 'git.push')?.outcome).toBe('E_UPSTREAM');
  });
});

describe('plain git', () => {
  withGitea(
    'clones, fetches and pushes with submodules and LFS, by an SSH address too, and never holds the token',
    async () => {
      await gitea.repository('library', { 'lib.txt': 'from the library\n' });
      const url = await gitea.repository('assets');
      const ssh = (name: string) => `git@gitea.forge.test:ada/${name}.git`;
      const first = await Checkout.create(berth.agent, 'assets');
      const trace = 'export GIT_TRACE_CURL=~/trace GIT_TRACE_REDACT=0 GIT_CURL_VERBOSE=1 LFS_DEBUG_HTTP=1;';
      const printed =
        await first.sh(`${trace} exec 2>~/printed; git clone ${ssh('assets')} app && cd app && git switch -c media &&
      git submodule add ${ssh('library')} && git lfs install --local && git lfs track '*.bin' &&
      head -c 300000 /dev/urandom > big.bin && head -c 3000000 /dev/urandom > plain.dat &&
      git add . && git commit -qm Media && git push origin media && git fetch && git lfs lock big.bin && git lfs unlock big.bin &&
      sha256sum big.bin`);
      const oid = /[0-9a-f]{64}/.exec(printed)![0];

      const created = await berth.call('create_workspace', { name: 'assets-2', git_url: `${ssh('assets')}#media` });
      expect(created.data.note).toBeUndefined();
      expect(created.data).toMatchObject({ git: { uncommitted: 0, canPush: true } });
      expect(await berth.sh('sha256sum big.bin; cat library/lib.txt', { workspace: 'assets-2' })).toBe(
        `${oid}  big.bin\nfrom the library\n`,
      );

      // Gitea's own reply to this request holds the Authorization header that it was sent.
      const batch = JSON.stringify({ operation: 'download', objects: [{ oid, size: 300000 }] });
      const lfs = `-H 'Accept: application/vnd.git-lfs+json' -d '${batch}' ${url}/info/lfs/objects/batch`;
      const reply = await first.sh(`curl -si --compressed -u "berth:$BERTH_GIT_PASS" ${lfs} | tee ~/reply`);
      expect(atob(/"Authorization":"Basic ([^"]+)"/.exec(reply)![1]!)).toMatch(/^berth:berth-pass-/);

      // The workspace is given each form in hex, so that the search itself does not bring the token in.
      const forms = [gitea.token, btoa(`ada:${gitea.token}`)];
      const search = (texts: string[]) =>
        first.agent.sh('python3 -', {
          workspace: 'assets',
          stdin: searchFor(texts.map((each) => Buffer.from(each).toString('hex'))),
        });
      expect(await search(forms)).toBe('');
      expect(await search([/Basic ([^"]+)"/.exec(reply)![1]!])).toMatch(/\/reply\n.*\/mem\n|\/mem\n.*\/reply\n/s);
      expect(await first.sh('grep -c "Authorization: Basic" ~/printed')).not.toBe('0\n');
      const told = JSON.stringify([
        created,
        berth.auditEntries(),
        berth.output,
        await berth.api('GET', '/api/git/connections'),
      ]);
      for (const form of forms) expect(told).not.toContain(form);
    },
  );

  withGitea("the token goes into git's own routes only", async () => {
    const url = await gitea.repository('routes');
    const work = await Checkout.create(berth.agent, 'routes');
    const status = (target: string) =>
      work.sh(`curl -s --path-as-is -o /dev/null -w '%{http_code}' -u "berth:$BERTH_GIT_PASS" '${target}'`);
    expect(await status(`${url}/info/refs?service=git-upload-pack`)).toBe('200');
    for (const path of [
      'api/v1/user',
      'api/v1/repos/ada/routes',
      'ada/routes/raw/branch/main/README.md',
      'ada/routes.git/HEAD',
    ])
      expect(await status(`${gitea.url}/${path}`), path).toMatch(/^40[14]$/);
  });

  withGitea(
    "a repository's own author wins, and a submodule that cannot be fetched does not lose the workspace",
    async () => {
      const url = await gitea.repository('partial');
      const work = await Checkout.create(berth.agent, 'partial', url);
      await work.sh(`git switch -qc broken && git config user.name Robot && git config -f .gitmodules submodule.gone.path gone &&
      git config -f .gitmodules submodule.gone.url ../gone.git && git add . &&
      git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),gone && git commit -qm Gone && git push -q origin broken`);
      expect(await work.sh('git log -1 --format=%an')).toBe('Robot\n');
      const { data } = await berth.call('create_workspace', { name: 'partial-2', git_url: `${url}#broken` });
      expect(data.note).toContain('git submodule update --init --recursive');
    },
  );

  withGitea('it works with the network mode full, and after a restart', async () => {
    const git_url = await gitea.repository('open');
    berth.configure({ templates: { open: { network: 'full', git_url } } });
    await berth.restart();
    await berth.call('create_workspace', { name: 'open', template: 'open' });
    const work = new Checkout(berth.agent, 'open');
    await work.sh('git push -q origin main:topic');
    await berth.restart();
    const sha = await work.commit();
    await work.sh('git push -q origin main:topic');
    expect((await gitea.refs('open'))['refs/heads/topic']).toBe(sha);
  });
});

describe('connections', () => {
  withGitea(
    'the command line adds, lists, checks and removes one, and stores no token that the forge refuses',
    async () => {
      const add = (token: string, ...more: string[]) =>
        berth.cliWithInput(token, 'git', 'add', ` ${gitea.url}/ `, '--kind', 'Forgejo', ...more);
      expect((await add('not-a-real-token\n')).stderr).toMatch(/does not accept that token.*Nothing was stored/);
      expect((await add(await gitea.newToken('ada', ['read:repository']))).stderr).toContain('read:user');
      expect((await add('', gitea.token)).stderr).toContain("shell's history");
      const added = await add(`\uFEFF\r\n${gitea.token} \r\n`, '--repository', 'Ada/Missing.git', '--read-only');
      expect(added.stdout).toContain('owner/gitea.forge.test, which reads ada/missing on');
      expect((await add(gitea.token)).stdout).toContain('reads ada/missing');
      expect((await berth.cli('git', 'list')).stdout).toMatch(
        /owner +gitea.forge.test +https:\S+ +ada +reads ada\/missing/,
      );
      expect((await berth.cli('git', 'check')).stdout).toMatch(
        /^forge: ok.*\ngitea.forge.test: warning.*not ada\/missing/,
      );
      expect((await berth.cli('git', 'remove', 'gitea.forge.test')).exitCode).toBe(0);
    },
  );

  withGitea(
    'a token that was revoked gets a message with the next step, from git, the tools and the check',
    async () => {
      const bo = await addPerson(berth, 'bo');
      expect(await bo.agent.toolNames()).not.toContain('open_pull_request');
      await bo.api('POST', '/api/git/connections', {
        ...connection(),
        token: await gitea.newToken('ada', undefined, 'brief'),
      });
      expect(await (await bo.connect()).agent.toolNames()).toEqual(
        expect.arrayContaining(['open_pull_request', 'read_pull_request']),
      );
      const git_url = await gitea.repository('revoked');
      const work = await Checkout.create(bo.agent, 'revoked', git_url);
      await gitea.revokeToken('ada', 'brief');
      const advice = /does not accept the token of bo's git connection "forge".*berth git add https:/;
      expect(await work.refused('git fetch')).toMatch(advice);
      expect((await work.fail('open_pull_request', { title: 'x' })).message).toMatch(advice);
      expect((await bo.agent.fail('create_workspace', { name: 'revoked-2', git_url })).message).toMatch(advice);
      expect((await bo.api('POST', '/api/git/connections/:name/check', { name: 'forge' })).detail).toMatch(advice);
    },
  );

  withGitea(
    'one that is limited gives other repositories no credential, and one for reading pushes nothing',
    async () => {
      const cy = await addPerson(berth, 'cy');
      const [listed, other] = [await gitea.repository('listed'), await gitea.repository('listed-not')];
      await cy.api('POST', '/api/git/connections', { ...connection(), repositories: ['ada/listed'], readOnly: true });
      const work = await Checkout.create(cy.agent, 'limited', listed);
      expect(await work.refused(`git ls-remote ${other}`)).toMatch(
        /ada\/listed-not gets no credential.*limited to ada\/listed\./,
      );
      await work.commit();
      expect(await work.refused('git push origin HEAD:topic')).toContain('limited to reading');
      expect((await work.fail('open_pull_request', { title: 'x' })).message).toContain('limited to reading');
      const batch = (body: string) =>
        work.sh(
          `curl -s -u "berth:$BERTH_GIT_PASS" -H 'Accept: application/vnd.git-lfs+json' -d '${body}' ${listed}/info/lfs/objects/batch`,
        );
      expect(await batch('{"operation": "download", "objects": []}')).not.toContain('limited');
      for (const body of [
        '{"operation":"upload"}',
        '{"operation":"download","Operation":"upload"}',
        '{"operation":"upload","operation":"download"}',
      ])
        expect(await batch(body)).toContain('limited to reading');

      await cy.api('PATCH', '/api/git/connections/:name', { name: 'forge', repositories: ['ada/*'], readOnly: false });
      await work.sh(`git ls-remote ${other} && git push -q origin HEAD:topic`);
      await cy.api('DELETE', '/api/git/connections/:name', { name: 'forge' });
      await work.refused('git fetch');
    },
  );

  withGitea('in a workspace that others share, one is used only once its member lends it', async () => {
    const [di, ed] = [await addPerson(berth, 'di'), await addPerson(berth, 'ed')];
    await di.api('POST', '/api/git/connections', connection());
    const work = await Checkout.create(di.agent, 'together', await gitea.repository('together'));
    const eds = new Checkout(ed.agent, 'together');
    await di.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace: 'together', member: 'ed' });
    expect(await work.refused('git fetch')).toContain('berth git lend forge together');
    await eds.refused('git fetch');

    const loan = { name: 'forge', workspace: 'together' };
    await expect(ed.api('PUT', '/api/git/connections/:name/workspaces/:workspace', loan)).rejects.toThrow(
      'E_NOT_FOUND',
    );
    await di.api('PUT', '/api/git/connections/:name/workspaces/:workspace', loan);
    await eds.commit();
    await eds.open({ title: 'By Ed' });
    await work.commit();
    expect(await work.sh('git fetch -q && git log -2 --format=%an')).toBe('Ada "A" Ångström\ned\n');
    expect(berth.auditEntries().findLast(({ event }) => event === 'git.push')).toMatchObject({
      member: 'ed',
      tokenId: ed.tokenId,
    });
    await ed.api('POST', '/api/workspaces', { name: 'eds-fork', from_workspace: 'together' });
    await new Checkout(ed.agent, 'eds-fork').refused('git fetch');
    await di.api('DELETE', '/api/git/connections/:name/workspaces/:workspace', loan);
    await eds.refused('git fetch');

    await di.api('POST', '/api/workspaces', { name: 'apart', members: ['ed'] });
    await di.api('DELETE', '/api/workspaces/:workspace/members/:member', { workspace: 'apart', member: 'ed' });
    await new Checkout(di.agent, 'apart').sh(`git ls-remote ${gitea.url}/ada/together.git`);
  });

  withGitea("an owner shares one, and a process's access ends with the token that started it", async () => {
    const fay = await addPerson(berth, 'fay');
    const git_url = await gitea.repository('shared');
    await fay.agent.fail('create_workspace', { name: 'shared', git_url });
    await berth.cli('git', 'share', 'forge', 'fay');
    const first = await fay.connect();
    const work = await Checkout.create(first.agent, 'shared', git_url);
    const withOldPass = `BERTH_GIT_PASS=${await work.sh('printf %s $BERTH_GIT_PASS')} git ls-remote ${git_url}`;
    const later = new Checkout(fay.agent, 'shared');
    await later.sh(withOldPass);
    expect(await (await Checkout.create(fay.agent, 'shared-2')).refused(withOldPass)).toContain('no longer has access');
    await fay.api('DELETE', '/api/tokens/:id', { id: first.tokenId });
    expect(await later.refused(withOldPass)).toContain('no longer has access');
    await later.sh('git fetch');
    await berth.cli('git', 'unshare', 'forge', 'fay');
    await later.refused('git fetch');
  });
});

/** A Python program that prints each file, environment and process memory of the workspace that holds one of these. */
function searchFor(hexTexts: string[]) {
  return `
import glob, os
wanted = [bytes.fromhex(each) for each in ${JSON.stringify(hexTexts)}]
def check(name, data):
    if any(each in data for each in wanted): print(name)
for top in ['/workspace', os.environ['HOME'], '/tmp', os.environ['GIT_CONFIG_SYSTEM'].split('/git/')[0]]:
    for folder, _, names in os.walk(top):
        for path in [os.path.join(folder, name) for name in names]:
            if os.path.isfile(path): check(path, open(path, 'rb').read())
for process in glob.glob('/proc/[0-9]*'):
    if process == f'/proc/{os.getpid()}': continue
    try:
        for part in ['environ', 'cmdline']: check(f'{process}/{part}', open(f'{process}/{part}', 'rb').read())
        memory = open(f'{process}/mem', 'rb', 0)
        for start, end in [[int(each, 16) for each in line.split()[0].split('-')] for line in open(f'{process}/maps') if ' rw' in line]:
            if end - start < 2 ** 28: check(f'{process}/mem', os.pread(memory.fileno(), end - start, start))
    except OSError: pass
`;
}
