import { register } from '../../test/auth/oauth-client.ts';
import { postForm } from '../../test/support/people.ts';
import { isTask } from '../support/client.ts';
import { calling, type Outcome, outcomeOf, type Probes, type Scene, text } from './probe.ts';

export const PAUSED_WORKSPACE = 'paused';
export const NEEDS_APPROVAL = 'printf';
const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';

/** Without an MCP client, which would not send these. */
async function post({ target, token }: Scene, body: string): Outcome {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(`${target.url}/mcp`, { method: 'POST', headers, body });
  const { error } = await response.json();
  return error?.data.code ?? 'ok';
}

/** The call is left waiting, and cancelled afterwards. */
async function hold({ client, afterwards }: Scene, args: object): Outcome {
  const reply = await client.send('run_terminal_command', args);
  if (isTask(reply)) afterwards(() => client.send('task_cancel', { id: reply.data.taskId }));
  return reply.code;
}

const SECRET_PART = 30_000;

function storeSecret({ target, afterwards }: Scene, name: string, length: number): Outcome {
  afterwards(() => outcomeOf(target.operator('DELETE', '/api/secrets/:name', { name })));
  return outcomeOf(target.operator('PUT', '/api/secrets/:name', { name, value: text(length) }));
}

const unlessLimited = ({ status }: Response): string => (status === 429 ? '429' : 'ok');

export const requestProbes: Probes = {
  'an MCP request': { sized: (scene, bytes) => post(scene, PING.padEnd(bytes)) },
  'JSON values in an MCP request': {
    sized: (scene, count) => post(scene, `${PING.slice(0, -1)},"params":{"a":[0${',0'.repeat(count - 6)}]}}`),
  },
  'messages in a batch': { sized: (scene, count) => post(scene, `[${Array(count).fill(PING)}]`) },
  'calls a minute for a token': { counted: (scene) => post(scene, PING), atOnce: 16, taken: 3 },
  'calls of a token running at once': {
    counted: (scene) => hold(scene, { command: 'true', workspace: PAUSED_WORKSPACE }),
    atOnce: 256,
  },
  'calls of a token waiting for approval': {
    counted: (scene, place) => hold(scene, { command: `${NEEDS_APPROVAL} ${place}` }),
    atOnce: 20,
  },
  'event streams of a token': {
    async counted({ target, token, afterwards }): Outcome {
      const response = await fetch(`${target.url}/sse`, { headers: { authorization: `Bearer ${token}` } });
      if (!response.ok) return (await response.json()).error.data.code;
      afterwards(() => response.body?.cancel());
      return 'ok';
    },
  },
  'a `request_id`': calling('create_directory', (length) => ({ path: 'made', request_id: text(length) })),
  'wrong tokens a minute from an address': {
    counted: async (scene) => (await post({ ...scene, token: 'wrong' }, PING)).replace('E_DENIED', 'ok'),
  },
  'sign-in tries a minute from an address': {
    counted: ({ target }) =>
      postForm(`${target.url}/sign-in`, { name: 'nobody', password: 'wrong' }).then(unlessLimited),
    atOnce: 4,
  },
  'OAuth registrations a minute from an address': {
    counted: ({ target }) => register(target, { redirect_uris: [`${target.url}/callback`] }).then(unlessLimited),
  },
  'a request to the JSON API': {
    async sized({ target }, bytes): Outcome {
      const { secret } = await target.operator('POST', '/api/tokens', { name: 'admin', kind: 'admin' });
      const headers = { authorization: `Bearer ${secret}`, 'content-type': 'application/json' };
      const body = '{"name":"padded"}'.padEnd(bytes);
      return (await (await fetch(`${target.url}/api/tokens`, { method: 'POST', headers, body })).json()).code ?? 'ok';
    },
  },
  'audit entries in a page': {
    sized: ({ target }, limit) => outcomeOf(target.operator('GET', '/api/audit', { limit })),
  },
  'a secret': { sized: (scene, length) => storeSecret(scene, 'SECRET', length) },
  'all stored secrets together': {
    async sized(scene, bytes): Outcome {
      let outcome = 'ok';
      for (let stored = 0; stored < bytes && outcome === 'ok'; stored += SECRET_PART)
        outcome = await storeSecret(scene, `PART_${stored}`, Math.min(SECRET_PART, bytes - stored));
      return outcome;
    },
  },
  'stored secrets': { counted: (scene, place) => storeSecret(scene, `SECRET_${place}`, 10) },
};
