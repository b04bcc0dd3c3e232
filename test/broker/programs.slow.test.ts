import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect } from 'vitest';
import { javaFiles, useOrigin } from '../egress/support.ts';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { needs } from '../support/programs.ts';

const VALUE = 'real-value-0123456789';
const SLOW = 180_000;

const origin = useOrigin();
const env = { ...TEST_RESOLVER, BERTH_NETWORK: 'allowlist', BERTH_NETWORK_PRIVATE_HOSTS: 'origin.test' };
const berth = useBerth({ env }, (berth) => {
  berth.env.BERTH_CA_FILE = join(origin.dir, 'cert.pem');
});

beforeAll(() =>
  berth.api('PUT', '/api/secrets/:name', {
    name: 'TOKEN',
    value: VALUE,
    hosts: [origin.https],
    workspaces: ['default'],
  }),
);
beforeEach(() => void origin.headers.splice(0));

const sent = () => [...new Set(origin.headers.map(({ authorization }) => authorization))];
const BEARER = `Bearer ${VALUE}`;
const BASIC = `Basic ${btoa(`me:${VALUE}`)}`;
const withLogin = () => origin.https.replace('//', '//me:$TOKEN@');

describe('programs that are told nothing of the authority', () => {
  needs('bwrap', 'git')('git clones', async () => {
    const clone = `git -c http.extraHeader="Authorization: Bearer $TOKEN" clone -q ${origin.https}/repo a`;
    expect(await berth.sh(`${clone} && cat a/README`)).toBe('from git\n');
    expect(sent()).toEqual([BEARER]);
  });

  needs('bwrap', 'gh')(
    'gh calls an API',
    async () => {
      const settings = 'GH_HOST=origin.test GH_ENTERPRISE_TOKEN=$TOKEN GH_NO_UPDATE_NOTIFIER=1';
      const echo = await berth.sh(`${settings} gh api ${origin.https}/echo --jq .headers.authorization`);
      expect(echo).toMatch(/^token berth_placeholder_/);
      expect(sent()).toEqual([`token ${VALUE}`]);
    },
    SLOW,
  );

  needs('bwrap')(
    'npm installs a package',
    async () => {
      berth.write({
        '.npmrc': `registry=${origin.https}\n${origin.https.slice('https:'.length)}/:_authToken=\${TOKEN}\n`,
      });
      const install = 'npm install greet --no-audit --no-update-notifier';
      expect(await berth.sh(`${install} >&2 && node -p 'require("greet")'`)).toBe('from npm\n');
      expect(sent()).toEqual([BEARER]);
    },
    SLOW,
  );

  needs('bwrap', 'pip')(
    'pip installs a package',
    async () => {
      const install = `python3 -m pip install greet -i "${withLogin()}/simple" --disable-pip-version-check`;
      expect(await berth.sh(`${install} >&2 && python3 -c 'import greet; print(greet.word)'`)).toBe('from pip\n');
      expect(sent()).toEqual([BASIC]);
    },
    SLOW,
  );

  needs('bwrap', 'python3')('Python fetches, also with the strict checks of 3.13', async () => {
    berth.write({
      'get.py': `import os, ssl, urllib.request as r
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
request = r.Request('${origin.https}/', headers={'Authorization': 'Bearer ' + os.environ['TOKEN']})
print(r.urlopen(request, context=context).read().decode())`,
    });
    expect(await berth.sh('python3 get.py')).toBe('hello\n');
    expect(sent()).toEqual([BEARER]);
  });

  needs('bwrap')("Node's own fetch", async ({ skip }) => {
    skip(!process.allowedNodeEnvironmentFlags.has('--use-env-proxy'), 'needs Node 22.21, 24.5 or later');
    const script = `fetch('${origin.https}', { headers: { authorization: 'Bearer $TOKEN' } }).then((r) => r.text()).then(console.log)`;
    expect(await berth.sh(`node -e "${script}"`)).toBe('hello\n');
    expect(sent()).toEqual([BEARER]);
  });

  needs('bwrap', 'curl')('a client that asks the proxy for an https URL, as axios does', async () => {
    const headers = `-H "Authorization: Bearer $TOKEN" -H 'Host: ${new URL(origin.https).host}'`;
    expect(await berth.sh(`curl -sS ${headers} --request-target ${origin.https}/ ${origin.http}/`)).toBe('hello');
    expect(sent()).toEqual([BEARER]);
  });

  needs('bwrap', 'javac', 'mvn')(
    'Java fetches, and Maven resolves a parent',
    async () => {
      const header = '<property><name>Authorization</name><value>Bearer $' + '{env.TOKEN}</value></property>';
      const server = `<server><id>central</id><configuration><httpHeaders>${header}</httpHeaders></configuration></server>`;
      berth.write({ ...javaFiles(origin.https), 'settings.xml': `<settings><servers>${server}</servers></settings>` });
      expect(await berth.sh(`java Get.java ${origin.https}/ "Bearer $TOKEN"`)).toBe('hello');
      expect(await berth.sh('mvn -B -s settings.xml validate')).toContain(`Downloaded from central: ${origin.https}`);
      expect(sent()).toEqual([BEARER]);
    },
    SLOW,
  );

  needs('bwrap', 'chromium')(
    "the workspace's browser opens a page of a brokered host",
    async () => {
      expect((await berth.call('browser_open', { url: `${origin.https}/` })).text).toContain('hello');
    },
    SLOW,
  );
});
