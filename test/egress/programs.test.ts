import { createHash } from 'node:crypto';
import { describe, expect } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { needs } from '../support/programs.ts';
import { useOrigin } from './support.ts';

const origin = useOrigin();
// An allowlist, so that Chromium's own requests are refused before anything is dialled.
const env = { ...TEST_RESOLVER, BERTH_NETWORK: 'allowlist', BERTH_NETWORK_PRIVATE_HOSTS: 'origin.test' };
const berth = useBerth({ env }, (berth) => berth.write({ 'ca.pem': origin.certificate }));
const SLOW = 120_000;

describe('programs that are told nothing of the proxy', () => {
  needs('bwrap', 'curl')('curl fetches over HTTP and HTTPS', async () => {
    expect(await berth.sh(`curl -sS ${origin.http}/ --cacert ca.pem ${origin.https}/`)).toBe('hellohello');
  });

  needs('bwrap')(
    'npm installs a package',
    async () => {
      const install = `npm install greet --registry ${origin.https} --cafile ca.pem --no-audit --no-update-notifier`;
      expect(await berth.sh(`${install} >&2 && node -p 'require("greet")'`)).toBe('from npm\n');
    },
    SLOW,
  );

  needs('bwrap', 'pip')(
    'pip installs a package',
    async () => {
      const install = `python3 -m pip install greet -i ${origin.https}/simple --cert ca.pem --disable-pip-version-check`;
      expect(await berth.sh(`${install} >&2 && python3 -c 'import greet; print(greet.word)'`)).toBe('from pip\n');
    },
    SLOW,
  );

  needs('bwrap', 'git')('git clones over HTTP and HTTPS', async () => {
    const clones = `git clone -q ${origin.http}/repo a && GIT_SSL_CAINFO=$PWD/ca.pem git clone -q ${origin.https}/repo b`;
    expect(await berth.sh(`${clones} && cat a/README b/README`)).toBe('from git\nfrom git\n');
  });

  needs('bwrap', 'chromium')(
    'Chromium follows a redirect from HTTP to HTTPS',
    async () => {
      const flags = '--headless --no-sandbox --disable-gpu --ignore-certificate-errors --dump-dom';
      expect(await berth.sh(`chromium ${flags} '${origin.http}/redirect?to=${origin.https}/'`)).toContain(
        '<body>hello',
      );
    },
    SLOW,
  );

  needs('bwrap')("Node's own fetch", async ({ skip }) => {
    skip(!process.allowedNodeEnvironmentFlags.has('--use-env-proxy'), 'needs Node 22.21, 24.5 or later');
    const script = `for (const url of ['${origin.http}', '${origin.https}']) console.log(await (await fetch(url)).text())`;
    expect(await berth.sh(`NODE_EXTRA_CA_CERTS=ca.pem node --input-type=module -e "${script}"`)).toBe('hello\nhello\n');
  });
});

describe('the proxy', () => {
  const curl = needs('bwrap', 'curl');

  curl('passes the path, the headers and a large body as they are', async () => {
    const path = '/echo/x/%2e%2E/a%2Fb//c?q=%20&r';
    const body = Buffer.alloc(6_000_000, 'abc');
    berth.write({ body });
    const options = `-sS -H 'Transfer-Encoding: chunked' -H 'X-Own: 1' --proxy-user a:b --data-binary @body`;
    const seen = JSON.parse(await berth.sh(`curl ${options} --path-as-is '${origin.http}${path}'`));
    expect(seen).toMatchObject({ url: path, sha256: createHash('sha256').update(body).digest('hex') });
    expect(seen.headers).toMatchObject({ host: new URL(origin.http).host, 'x-own': '1' });
    expect(Object.keys(seen.headers).filter((name) => name.startsWith('proxy-'))).toEqual([]);
  });

  curl(
    'delivers large downloads whole',
    async () => {
      const sum = createHash('md5')
        .update(Buffer.alloc(40 * 2 ** 20, 'berth'))
        .digest('hex');
      const sums = await berth.sh(
        `for url in ${origin.http} ${origin.https}; do curl -sS --cacert ca.pem $url/large | md5sum; done`,
      );
      expect(sums).toBe(`${sum}  -\n`.repeat(2));
    },
    SLOW,
  );

  curl(
    'serves more requests at once than it has tunnels',
    async () => {
      const options = '-sS --parallel --parallel-immediate --parallel-max 300';
      expect(await berth.sh(`curl ${options} '${origin.http}/[1-600]' | wc -c`)).toBe('3000\n');
    },
    SLOW,
  );

  curl('does not pass off a broken download as whole', async () => {
    const { data } = await berth.call('run_terminal_command', { command: `curl -sS ${origin.http}/cut` });
    expect(data.exitCode === 0 ? data.stdout : 'The request failed').toContain('The request failed');
  });

  curl("closes the origin's connection when the client goes", async () => {
    const command = `curl -sN ${origin.http}/hold & curl -sN --cacert ca.pem ${origin.https}/hold`;
    const { data } = await berth.call('start_background_process', { command });
    await expect.poll(() => origin.held.size, { timeout: 20_000 }).toBe(2);
    await berth.call('stop_background_process', { id: data.id });
    await expect.poll(() => origin.held.size, { timeout: 20_000 }).toBe(0);
  });

  curl('checks the certificate when it is asked for an https URL in place of a tunnel', async () => {
    const reply = await berth.sh(`curl -sS --request-target ${origin.https}/ ${origin.http}/`);
    expect(reply).toMatch(/The request failed: self.signed certificate/);
  });

  curl("leaves the workspace's own loopback alone, and is not among its ports", async () => {
    const command = `node -e "require('http').createServer((q, r) => r.end('own')).listen(3000)"`;
    await berth.call('start_background_process', { command, wait_for_port: 3000 });
    expect(await berth.sh('curl -sS localhost:3000 127.0.0.1:3000')).toBe('ownown');
    expect((await berth.call('workspace_info')).data.ports).toMatchObject([{ port: 3000 }]);
  });

  curl(
    'serves a process from before a restart, also for a request made while the server was down',
    async () => {
      const command = `until [ -e go ]; do sleep 0.1; done; curl -sSv ${origin.http}/ -o got 2>trace`;
      await berth.call('start_background_process', { command });
      berth.write({ got: '', trace: '' });
      await berth.stop('SIGKILL');
      berth.write({ go: '' });
      await expect.poll(() => berth.read('trace'), { timeout: 20_000 }).toContain('> GET');
      await berth.start();
      await expect.poll(() => berth.read('got'), { timeout: 30_000 }).toBe('hello');
    },
    SLOW,
  );
});
