import { createHash } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { needs } from '../support/programs.ts';
import { findInFiles, findInProcesses } from './search.ts';
import { useApi } from './support.ts';

const VALUE = 'sk-real-7f3a9c41d2e85b60/aa';
const PLAIN = 'plain-value-0123456789';
const SLOW = 120_000;

const api = useApi();
const config = {
  workspaces: { second: {}, open: { network: 'full' }, listed: { network: 'allowlist' } },
};
const berth = useBerth({ env: { ...TEST_RESOLVER, BERTH_NETWORK: 'public' }, config }, (berth) => {
  berth.env.BERTH_CA_FILE = api.caFile;
});
const curl = needs('bwrap', 'curl');
const BEARER = '-H "Authorization: Bearer $TOKEN"';
let placeholder = '';

const store = (name: string, more: object) =>
  berth.api('PUT', '/api/secrets/:name', { name, value: VALUE, workspaces: ['default'], ...more });
const run = (command: string, workspace?: string) => berth.call('run_terminal_command', { command, workspace });
const last = () => api.seen.at(-1)!;

beforeAll(async () => {
  for (const workspace of ['default', 'second', 'open'])
    await berth.api('POST', '/api/network/rules', { host: '*.test', private: true, workspace });
  await store('TOKEN', { hosts: [`api.test:${api.port}`], workspaces: ['default', 'second', 'open', 'listed'] });
  await store('PLAIN', { value: PLAIN });
  placeholder = await berth.sh('printf %s "$TOKEN"');
}, SLOW);

describe('a brokered secret', () => {
  curl('reaches its host as a Bearer token and as a Basic password, and comes back as the placeholder', async () => {
    expect(placeholder).toMatch(/^berth_placeholder_/);
    expect(JSON.parse(await berth.sh(`curl -sS ${BEARER} ${api.url}/`))).toEqual({
      authorization: `Bearer ${placeholder}`,
    });
    expect(last().headers.authorization).toBe(`Bearer ${VALUE}`);
    const echo = JSON.parse(await berth.sh(`curl -sS -u "me:$TOKEN" ${api.url}/`));
    expect(last().headers.authorization).toBe(`Basic ${btoa(`me:${VALUE}`)}`);
    expect(echo).toEqual({ authorization: `Basic ${btoa(`me:${placeholder}`)}`, login: `me:${placeholder}` });
    expect((await berth.call('workspace_info')).text).toContain(
      `Authorization header of requests to api.test:${api.port}`,
    );
  });

  curl(
    'is in no file, environment, memory or reply, and goes nowhere but into its header',
    async () => {
      const other = `https://other.test:${api.port}`;
      const before = api.seen.length;
      const misplaced = await run(`exec >misplaced.txt
      curl -sSi ${BEARER} ${other}/
      curl -sSi ${BEARER} http://api.test:${api.plainPort}/
      curl -sSi ${BEARER} http://api.test:${api.port}/ 2>&1
      curl -sSi -d "token=$TOKEN" ${api.url}/
      curl -sSi -H "X-Api-Key: $TOKEN" "${api.url}/?token=$TOKEN"
      curl -sSi -H "Authorization: Bearer some padding $TOKEN" ${api.url}/
      curl -sSi ${BEARER} -H 'Host: other.test:${api.port}' ${api.url}/
      curl -sSi ${BEARER} --request-target ${other}/ ${api.url}/
      curl -sSi ${BEARER} --connect-to other.test:${api.port}:api.test:${api.port} -k ${other}/ 2>&1`);
      expect(api.seen.length - before).toBe(5);
      expect(JSON.stringify(api.seen.slice(before))).not.toContain(VALUE);
      expect(misplaced.text).toContain('Berth swaps only');
      expect(berth.read('misplaced.txt')).toContain('its Host header must be api.test');

      await berth.sh(`curl -sSi --location-trusted ${BEARER} '${api.url}/redirect?to=${other}/' >redirected.txt`);
      expect(last().headers).toMatchObject({ host: `other.test:${api.port}`, authorization: `Bearer ${placeholder}` });

      api.stored = [VALUE, encodeURIComponent(VALUE), VALUE.replace('/', '\\/'), btoa(VALUE)].join(' ');
      expect(await berth.sh(`curl -sS ${api.url}/stored`)).toBe(Array(4).fill(placeholder).join(' '));
      for (const path of ['?coding=gzip', '?coding=deflate', '?coding=br', '?coding=gzip&coding=br', 'bytewise']) {
        const reply = await berth.sh(`curl -sSi --compressed ${BEARER} '${api.url}/${path}' | tee -a echoes.txt`);
        expect(reply).toContain(`{"authorization":"Bearer ${placeholder}"}`);
        expect(reply).not.toContain(VALUE);
      }
      expect(await berth.sh(`curl -sS ${BEARER} '${api.url}/?coding=zstd'`)).toContain('Berth withheld the reply');

      // The plain secret shows that each search finds what is there.
      await berth.sh('echo "$PLAIN" >plain.txt');
      await berth.call('start_background_process', { command: 'sleep 600' });
      const folder = join(berth.dataDir, 'workspaces/default');
      expect(findInFiles(folder, PLAIN)).not.toEqual([]);
      expect(findInProcesses(berth, PLAIN)).toEqual(
        expect.arrayContaining(['environ of sleep', 'memory of the daemon']),
      );
      for (const form of [VALUE, btoa(`me:${VALUE}`)]) {
        expect(findInFiles(berth.dataDir, form)).toEqual([]);
        expect(findInProcesses(berth, form)).toEqual([]);
      }
    },
    SLOW,
  );

  curl(
    'works from its own workspace alone, and never widens a network mode',
    async () => {
      const { text } = await run(`curl -sS -H 'Authorization: Bearer ${placeholder}' ${api.url}/`, 'second');
      expect(last().headers.authorization).toBe(`Bearer ${placeholder}`);
      expect(text).toContain("only this workspace's own $TOKEN");
      const before = api.seen.length;
      expect((await run(`curl -sS ${BEARER} ${api.url}/`, 'listed')).text).toContain('network mode is allowlist');
      await berth.api('POST', '/api/network/rules', { host: 'api.test', workspace: 'listed' });
      expect((await run(`curl -sS ${BEARER} ${api.url}/`, 'listed')).text).toContain('its address is private');
      expect(api.seen.length).toBe(before);
    },
    SLOW,
  );

  curl(
    'works under network: full, where other hosts are still reached directly',
    async () => {
      await run(`curl -sS ${BEARER} ${api.url}/`, 'open');
      expect(last().headers.authorization).toBe(`Bearer ${VALUE}`);
      // The server would refuse this private address, so the reply shows that the workspace connected by itself.
      const direct = await run(
        `curl -sS --noproxy '' http://127.0.0.1:${api.plainPort}/ --next -sS -p --noproxy '' http://127.0.0.1:${api.plainPort}/`,
        'open',
      );
      expect(direct.data.stdout).toBe('{"authorization":""}'.repeat(2));
    },
    SLOW,
  );

  curl('is the only reason to end TLS: another host shows its own certificate', async () => {
    const issuer = (host: string) => berth.sh(`curl -sSv https://${host}:${api.port}/ 2>&1 | grep issuer:`);
    expect(await issuer('api.test')).toContain('Berth');
    expect(await issuer('other.test')).toContain('api.test');
    const { text } = await run(`curl -sS --cacert /etc/ssl/certs/ca-certificates.crt ${api.url}/`);
    expect(text + (await run('true')).text).toContain('have it trust the file in $SSL_CERT_FILE');
  });

  curl('is not sent to a host whose certificate does not verify', async () => {
    await store('WRONG', { hosts: [`wrong.test:${api.port}`] });
    const before = api.seen.length;
    const reply = await berth.sh(`curl -sS -H "Authorization: $WRONG" https://wrong.test:${api.port}/`);
    expect(reply).toMatch(/sent nothing to wrong.test.*BERTH_CA_FILE/);
    expect(api.seen.length).toBe(before);
  });

  curl(
    'goes in a header of its own, and over plain HTTP, where the operator says so',
    async () => {
      const flags = [
        '--host',
        `HTTP://Api.Test:${api.plainPort}/`,
        '--header',
        'X-Api-Key',
        '--allow-http',
        '--workspace',
        'default',
      ];
      const { stdout } = await berth.cliWithInput('another-real-value\r\n', 'secret', 'set', 'KEY', ...flags);
      expect(stdout).toContain(
        `only into the X-Api-Key header, to api.test:${api.plainPort}, over HTTPS or plain HTTP`,
      );
      const reply = await berth.sh(`curl -sS -H "x-api-key: $KEY" http://api.test:${api.plainPort}/`);
      expect(last().headers['x-api-key']).toBe('another-real-value');
      expect(JSON.parse(reply).key).toMatch(/^berth_placeholder_/);
    },
    SLOW,
  );
});

describe('through the broker', () => {
  curl(
    'large bodies pass whole in both directions, on one connection',
    async () => {
      const sum = createHash('sha256')
        .update(Buffer.alloc(20 * 2 ** 20, 'berth'))
        .digest('hex');
      const next = `--next -sS ${BEARER} -w ' %{num_connects} '`;
      const command = `curl -sS ${BEARER} -o /tmp/large ${api.url}/large ${next} -T /tmp/large ${api.url}/sum ${next} -I -o /dev/null ${api.url}/large`;
      expect(await berth.sh(`${command}; curl -sS ${BEARER} -T - ${api.url}/sum </tmp/large`)).toBe(
        `${sum} 0  0 ${sum}`,
      );
    },
    SLOW,
  );

  curl('a broken download is not passed off as whole', async () => {
    expect((await run(`curl -sS ${BEARER} ${api.url}/cut`)).data.exitCode).not.toBe(0);
  });

  curl(
    'an event arrives while its stream is open, which ends with the client, or when the secret is taken away',
    async () => {
      await store('BRIEF', { hosts: [`api.test:${api.port}`] });
      const hold = (name: string) =>
        berth.call('start_background_process', {
          command: `curl -sSN -H "Authorization: $${name}" ${api.url}/hold`,
          wait_for: 'data: first',
        });
      const [kept] = [await hold('TOKEN'), await hold('BRIEF')];
      expect(kept.data.waitResult).toBe('met');
      expect(api.held.size).toBe(2);
      const brief = await berth.sh('printf %s "$BRIEF"');
      await berth.api('DELETE', '/api/workspaces/:workspace/secrets/:name', { workspace: 'default', name: 'BRIEF' });
      await expect.poll(() => api.held.size, { timeout: 20_000 }).toBe(1);
      await berth.sh(`curl -sS -H 'Authorization: ${brief}' ${api.url}/`);
      expect(last().headers.authorization).toBe(brief);
      await berth.call('stop_background_process', { id: kept.data.id });
      await expect.poll(() => api.held.size, { timeout: 20_000 }).toBe(0);
    },
    SLOW,
  );

  needs('bwrap')(
    'a WebSocket gets the credential, and its messages are scrubbed',
    async () => {
      cpSync('node_modules/ws', join(berth.files, 'node_modules/ws'), { recursive: true });
      berth.write({
        'socket.cjs': `
        require('http').request(process.env.HTTPS_PROXY, { method: 'CONNECT', path: 'api.test:${api.port}' }).on('connect', (_, socket) => {
          const client = new (require('ws'))('wss://api.test:${api.port}/', { socket, headers: { authorization: 'Bearer ' + process.env.TOKEN } });
          const large = require('crypto').randomBytes(3e6);
          client.on('open', () => client.send(large)).on('close', (code) => console.log(code));
          client.on('message', (data, isBinary) => (isBinary ? (console.log(data.equals(large)), client.close(1000)) : console.log(String(data))));
        }).end();`,
      });
      expect(await berth.sh('node socket.cjs')).toBe(`Bearer ${placeholder}\ntrue\n1000\n`);
      expect(last().headers.authorization).toBe(`Bearer ${VALUE}`);
    },
    SLOW,
  );
});

describe('managing one', () => {
  test('bad input stores nothing, and says what is expected', async () => {
    const refusals: [object, string][] = [
      [{ hosts: ['*.example.com'] }, 'one host such as'],
      [{ hosts: ['https://api.example.com/v1'] }, 'no * or path'],
      [{ hosts: ['localhost:3000'] }, 'own loopback'],
      [{ hosts: ['a.example.com'], header: 'Host' }, 'cannot carry'],
      [{ hosts: ['a.example.com'], header: 'X-Key: 1' }, 'no colon'],
      [{ hosts: ['a.example.com'], value: 'two long\nlines here' }, 'one line of ASCII'],
      [{ header: 'X-Key' }, 'needs a host'],
    ];
    for (const [input, message] of refusals) await expect(store('BAD', input)).rejects.toThrow(message);
    expect((await berth.api('GET', '/api/secrets')).secrets.map(({ name }) => name)).not.toContain('BAD');
  });

  test("a forge's API comes with a warning", async () => {
    expect((await store('GH', { hosts: ['api.github.com'], workspaces: [] })).warning).toContain(
      'no push rule applies',
    );
    expect((await store('GH', { hosts: ['api.example.com'], workspaces: [] })).warning).toBeUndefined();
    expect((await store('GH', { hosts: [], workspaces: [] })).brokered).toBeNull();
  });

  curl(
    'a new value and a restart keep it brokered, and a running process goes on with its placeholder',
    async () => {
      const command = `until [ -e go ]; do sleep 0.1; done; curl -sS ${BEARER} ${api.url}/late`;
      await berth.call('start_background_process', { command });
      await store('TOKEN', { value: 'the-next-real-value' });
      await berth.restart();
      expect(await berth.sh('touch go; printf %s "$TOKEN"')).toBe(placeholder);
      await expect.poll(() => last().url, { timeout: 30_000 }).toBe('/late');
      expect(last().headers.authorization).toBe('Bearer the-next-real-value');
    },
    SLOW,
  );
});
