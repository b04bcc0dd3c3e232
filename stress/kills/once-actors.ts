import assert from 'node:assert/strict';
import { OauthClient } from '../../test/auth/oauth-client.ts';
import { CallFailed, type Fields, type Reply } from '../support/client.ts';
import { until } from '../support/processes.ts';
import { type Actor, type ActorFactory, NEEDS_APPROVAL, type Stage } from './actor.ts';

interface Step {
  tool: string;
  args(word: string): Fields;
  /** Lets the call through, unless it ends first. */
  admit?(word: string, hasEnded: () => boolean): Promise<void>;
}

/** Each call adds a line of its own to `file`. One with no answer is sent again under its `request_id`, as a client would. */
async function appending({ target, client, random }: Stage, file: string, step: Step): Promise<Actor> {
  const acknowledged: string[] = [];
  let unanswered: string | undefined;
  async function send(word: string): Promise<Reply> {
    let hasEnded = false;
    const reply = client.attempt(step.tool, { ...step.args(word), request_id: word }).finally(() => {
      hasEnded = true;
    });
    const admission = step.admit?.(word, () => hasEnded);
    await Promise.allSettled([reply, admission]);
    await admission;
    return reply;
  }
  await client.call('write_text_file', { path: file, content: '' });
  return {
    async act(): Promise<void> {
      const word = random.word();
      unanswered = word;
      const reply = await send(word);
      if (reply.code !== 'ok') throw new CallFailed(step.tool, reply);
      acknowledged.push(word);
      unanswered = undefined;
    },
    async verify(): Promise<void> {
      if (unanswered) {
        const word = unanswered;
        const { code } = await send(word);
        if (code === 'ok') acknowledged.push(word);
        else assert.match(code, /^(interrupted|E_WORKSPACE_UNAVAILABLE|E_CONFLICT)$/);
        unanswered = undefined;
      }
      const lines = target.read(file).split('\n').slice(0, -1);
      const found = new Set(lines);
      assert.equal(found.size, lines.length, 'a call ran twice');
      assert.deepEqual(
        [acknowledged.filter((word) => !found.has(word)), lines.filter((line) => !/^\w{12}$/.test(line))],
        [[], []],
      );
    },
  };
}

export const appends: ActorFactory = (stage) =>
  appending(stage, 'appended', {
    tool: 'write_text_file',
    args: (word) => ({ path: 'appended', content: `${word}\n`, append: true }),
  });

export const commands: ActorFactory = (stage) =>
  appending(stage, 'ran', { tool: 'run_terminal_command', args: (word) => ({ command: `echo ${word} >> ran` }) });

export const approvals: ActorFactory = async (stage) => {
  const { target, person } = stage;
  const allowed = new Set<string>();
  async function admit(word: string, hasEnded: () => boolean): Promise<void> {
    let approval: Fields | undefined;
    await until('the call asked for approval', async () => {
      const { approvals: listed } = await person.api('GET', '/api/approvals');
      approval = listed.find(({ summary }: Fields) => summary.includes(word));
      return approval !== undefined || hasEnded();
    });
    if (!approval) return;
    allowed.add(word);
    await person.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' });
  }
  const args = (word: string): Fields => ({ command: `${NEEDS_APPROVAL} '${word}\\n' >> approved` });
  const actor = await appending(stage, 'approved', { tool: 'run_terminal_command', args, admit });
  return {
    act: actor.act,
    async verify(): Promise<void> {
      await actor.verify();
      const ran = target.read('approved').split('\n').slice(0, -1);
      assert.ok(
        ran.every((word) => allowed.has(word)),
        'a call ran that nobody allowed',
      );
    },
  };
};

export const refreshes: ActorFactory = async ({ target, person }) => {
  const oauth = await OauthClient.register(target, {}, `${target.url}/callback`);
  let tokens: Fields = await oauth.connect(person);
  async function refresh(): Promise<void> {
    const reply = await oauth.refresh(tokens.refresh_token);
    assert.equal(reply.status, 200, `signed out: ${reply.error_description}`);
    tokens = reply;
  }
  return {
    act: refresh,
    async verify(): Promise<void> {
      await (await target.client(undefined, tokens.access_token)).call('list_workspaces');
      await refresh();
    },
  };
};
