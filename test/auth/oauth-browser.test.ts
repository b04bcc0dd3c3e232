import { Client, type OAuthClientProvider, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as EarlierClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as EarlierTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished } from 'vitest';
import { fetchVia, startCaddy } from '../deploy/edge.ts';
import { freePort } from '../deploy/free-port.ts';
import { Agent } from '../support/agent.ts';
import { ownBerth, useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { addPerson, PASSWORD } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { changeDatabase } from './oauth-client.ts';
import { serve } from './stand-ins.ts';

const berth = useBerth({ config: { workspaces: { docs: {}, payroll: { members: [] } } } });
const { visitor } = useChromium();

/** What an application gives the official client. Like a hosted one, its callback sends the browser on to another site. */
async function application(name: string) {
  const kept: {
    client?: any;
    tokens?: any;
    discovery?: any;
    verifier?: string;
    authorizationUrl?: URL;
    callback?: URL;
  } = {};
  const site = await serve((request, response) => {
    if (!request.url!.startsWith('/callback')) return void response.end('Connected');
    kept.callback = new URL(request.url!, site.url);
    response.writeHead(302, { location: `${site.url.replace('127.0.0.1', 'client.example.test')}/done` }).end();
  });
  onTestFinished(site.close);
  const redirectUrl = `${site.url}/callback`;
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void Object.assign(kept, { client }),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void Object.assign(kept, { tokens }),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(kept, { discovery }),
    codeVerifier: () => kept.verifier!,
    saveCodeVerifier: (verifier) => void Object.assign(kept, { verifier }),
    redirectToAuthorization: (authorizationUrl) => void Object.assign(kept, { authorizationUrl }),
  } satisfies OAuthClientProvider;
  return { kept, authProvider, host: site.host };
}

needs('chromium')('the official client connects with only the URL, and gets what the member chose', async () => {
  const ada = await addPerson(berth, 'ada');
  const { kept, authProvider, host } = await application('<b>Editor</b>\u202e');
  const transport = () => new StreamableHTTPClientTransport(new URL(`${berth.url}/mcp`), { authProvider });
  const refused = transport();
  await expect(new Client({ name: 'editor', version: '1' }).connect(refused)).rejects.toThrow('Unauthorized');

  const page = await visitor();
  await page.goto(kept.authorizationUrl!.href);
  await ada.signInOn(page);
  await page.getByRole('heading', { name: 'Connect <b>Editor</b>?', exact: true }).waitFor();
  expect(await page.locator('main').innerText()).toContain(`Access goes to ${host}, a program on this device`);
  expect(await page.getByLabel('payroll').count()).toBe(0);
  await page.getByLabel('docs').check();
  expect(await page.getByLabel('Only these').isChecked()).toBe(true);
  await page.getByLabel('Read only').check();
  await page.getByRole('button', { name: 'Allow' }).click();
  await page.getByText('Connected').waitFor();

  await refused.finishAuth(kept.callback!.searchParams);
  const agent = new Agent(new Client({ name: 'editor', version: '1' }));
  await agent.client.connect(transport());
  expect((await agent.call('workspace_info')).data.name).toBe('docs');
  expect(await agent.fail('list_files', { workspace: 'default' })).toMatchObject({ code: 'E_DENIED' });
  expect(await agent.fail('create_directory', { path: 'new' })).toMatchObject({ code: 'E_DENIED' });

  const expired = kept.tokens.access_token;
  changeDatabase(berth, "UPDATE oauth_records SET expires_at = 0 WHERE model = 'AccessToken'");
  await Promise.all([agent.call('list_files'), agent.call('list_files')]);
  expect(kept.tokens.access_token).not.toBe(expired);
});

needs('chromium', 'caddy')('so does its earlier version, over HTTPS behind Caddy, for an invited viewer', async () => {
  const port = await freePort();
  const { ports, authority } = await startCaddy(`http://127.0.0.1:${port}`, 'public');
  const publicUrl = `https://berth.example.test:${ports.https}`;
  const own = ownBerth({ env: { BERTH_PORT: String(port), BERTH_INGRESS: 'domain', BERTH_PUBLIC_URL: publicUrl } });
  await own.start();
  const { kept, authProvider } = await application('Assistant');
  const options = { authProvider, fetch: fetchVia(ports.https, authority()) };
  const transport = () => new EarlierTransport(new URL(`${publicUrl}/mcp`), options);
  const refused = transport();
  await expect(new EarlierClient({ name: 'assistant', version: '1' }).connect(refused)).rejects.toThrow('Unauthorized');

  const page = await visitor({ ignoreHTTPSErrors: true });
  await page.goto((await own.api('POST', '/api/members', { name: 'vera', role: 'viewer' })).invitation.url);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Save and sign in' }).click();
  await page.waitForURL(/\/console/);
  await page.goto(kept.authorizationUrl!.href);
  expect(await page.getByLabel('Read and change').count()).toBe(0);
  await page.getByRole('button', { name: 'Sign in as someone else' }).click();
  await page.getByLabel('Name or email').fill('vera');
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Allow' }).click();
  await page.getByText('Connected').waitFor();
  const cookies = (await page.context().cookies()).map(({ name }) => name);
  expect(cookies).toContain('__Host-berth_session');
  expect(cookies.filter((name) => !/^__(Host|Secure)-berth_/.test(name))).toEqual([]);

  await refused.finishAuth(kept.callback!.searchParams.get('code')!);
  const client = new EarlierClient({ name: 'assistant', version: '1' });
  await client.connect(transport());
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect([names.includes('read_text_file'), names.includes('write_text_file')]).toEqual([true, false]);
  await client.close();
});
