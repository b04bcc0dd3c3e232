import { afterAll, beforeAll, describe } from 'vitest';
import { trustForges } from '../git/certificate.ts';
import { Gitea } from '../git/gitea-server.ts';
import { useReceiver } from '../handover/support.ts';
import { useBerth } from '../support/berth.ts';
import { findProgram, needs } from '../support/programs.ts';
import { PROGRAMS, story } from './story.ts';

const NEEDED = [...PROGRAMS, 'bwrap', '/usr/sbin/sshd'];

describe('a ticket, on the local runtime', () => {
  const gitea = new Gitea();
  const receiver = useReceiver();
  beforeAll(async () => {
    if (!NEEDED.every(findProgram)) return;
    await gitea.start();
    await gitea.repository('money', { 'package.json': '{"name": "money", "version": "1.2.3"}' });
  }, 180_000);
  afterAll(() => gitea.stop());
  const berth = useBerth({}, (unstarted) => {
    trustForges(unstarted, gitea.certificate.certFile);
    unstarted.env.BERTH_NOTICE_PRIVATE_HOSTS = receiver.host;
  });

  story(
    {
      berth,
      gitea,
      receiver,
      receiverUrl: () => receiver.url,
      root: false,
      package: () => ({
        install: `npm install --no-save --no-audit git+${gitea.url}/ada/money.git`,
        use: `node -p 'require("money/package.json").version'`,
        prints: '1.2.3',
      }),
      killServer: () => berth.restart('SIGKILL'),
      patience: { timeout: 120_000, interval: 200 },
    },
    needs(...NEEDED),
  );
});
