import { afterAll, beforeAll } from 'vitest';
import { createApi } from '../../client/api.ts';
import type { BerthEndpoint } from '../../server/app/declarations.ts';
import { Gitea } from '../git/gitea-server.ts';
import { useReceiver } from '../handover/support.ts';
import { story as play } from '../story/story.ts';
import { Agent } from '../support/agent.ts';
import { type Deployment, PATIENCE, WORKSPACES } from './deployment.ts';
import { PatientAgent } from './patient-agent.ts';
import { startRelay } from './relay.ts';
import { MIRROR, USE_MIRROR } from './root.ts';

const FORGE = 'gitea.forge.test';
const ENV = `BERTH_CA_FILE=config/forge.pem
BERTH_NETWORK_PRIVATE_HOSTS=${FORGE},mirror:8000
BERTH_NOTICE_PRIVATE_HOSTS=${FORGE}
`;

export function story(deployment: Deployment) {
  const gitea = new Gitea();
  const receiver = useReceiver();
  const receiverPort = () => Number(new URL(receiver.url).port);
  let adminToken = '';
  let stopRelay = async () => {};

  beforeAll(async () => {
    await gitea.start();
    await deployment.write({
      '.env': ENV,
      'compose.override.yaml': MIRROR,
      'config/forge.pem': String(gitea.certificate.cert),
      'config/berth.yaml': `${WORKSPACES}  admin: { root: true }\n`,
    });
    await deployment.up();
    stopRelay = await startRelay(FORGE, [gitea.port, receiverPort()]);
    adminToken = JSON.parse(await deployment.berth('token', 'create', 'story', '--admin', '--json')).secret;
  });
  afterAll(async () => {
    await stopRelay();
    await gitea.stop();
    await deployment.berth('template', 'remove', 'shop');
    await deployment.write({ '.env': '', 'compose.override.yaml': 'services: {}\n', 'config/berth.yaml': WORKSPACES });
    await deployment.up();
  });

  play({
    berth: {
      get url() {
        return deployment.url;
      },
      api: createApi<BerthEndpoint>(async ({ method, url, body }) => {
        const headers = { authorization: `Bearer ${adminToken}`, ...(body && { 'content-type': 'application/json' }) };
        const response = await fetch(deployment.url + url, { method, headers, body });
        if (!response.ok) throw new Error(`${method} ${url}: ${await response.text()}`);
        return response.json();
      }),
      async connect(token) {
        const { client } = await Agent.connect(`${deployment.url}/mcp`, token);
        return new PatientAgent(client, { timeout: PATIENCE.timeout });
      },
    },
    gitea,
    receiver,
    receiverUrl: () => `http://${FORGE}:${receiverPort()}`,
    root: true,
    package: () => ({
      install: `${USE_MIRROR} && sudo apt-get update && sudo apt-get install -y postgresql-client-common`,
      use: 'dpkg-query --status postgresql-client-common && ls /usr/share/postgresql-common/pg_wrapper',
      prints: 'install ok installed',
    }),
    async killServer() {
      await deployment.compose('kill', 'server');
      await deployment.restartServer();
    },
    patience: PATIENCE,
  });
}
