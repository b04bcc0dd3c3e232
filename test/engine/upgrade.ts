import { expect, onTestFinished, test } from 'vitest';
import { type Deployment, docker, PROJECT, RELEASED_IMAGE, WORKSPACES } from './deployment.ts';
import { hasRelease } from './release.ts';

export function upgrade(deployment: Deployment) {
  test(
    '`git pull` and `docker compose up` keep its processes, files, tokens and backups',
    async ({ skip }) => {
      skip(!hasRelease(), "needs the release's commit, which a shallow clone lacks");
      const image = `${PROJECT}-server`;
      const present = await docker('image', 'inspect', '--format={{.Id}}', image);
      onTestFinished(async () => void (await docker('tag', present, image)));
      await deployment.checkOutRelease();
      if (deployment.inGuest) await docker('tag', RELEASED_IMAGE, image);
      await deployment.write({
        'config/berth.yaml': `${WORKSPACES}  mine: { dir: /checkout/project }\n`,
        'project/notes': 'mine\n',
      });
      await deployment.up();
      await deployment.connect();
      const { agent } = deployment;
      await agent.call('create_workspace', { name: 'disposable' });
      const running = [];
      for (const workspace of ['default', 'left', 'mine', 'disposable']) {
        await agent.sh('echo before | tee note > ~/note', { workspace });
        const { id } = (await agent.call('start_background_process', { command: 'sleep 9000', workspace })).data;
        running.push({ id, workspace });
      }
      await deployment.berth('backup', 'backups/released');
      const containers = async () => (await deployment.workspaceContainers()).map(({ Id }) => Id).sort();
      const before = await containers();

      await deployment.checkOut();
      if (deployment.inGuest) await docker('tag', present, image);
      await deployment.up();

      const server = JSON.parse(await docker('inspect', await deployment.compose('ps', '--quiet', 'server')))[0];
      expect(server.Mounts.map(({ Destination }: any) => Destination)).not.toContain('/var/run/docker.sock');
      for (const { id, workspace } of running) {
        expect((await agent.call('read_process_output', { id, workspace })).data.status, workspace).toBe('running');
        expect(await agent.sh('cat note ~/note; echo after > note', { workspace })).toBe('before\nbefore\n');
      }
      expect(await containers()).toEqual(before);

      await deployment.compose('down');
      expect(await containers()).toEqual([]);
      await deployment.compose('run', '--rm', '-T', 'server', 'restore', 'backups/released', '--force');
      await deployment.up();
      expect(await agent.sh('cat note')).toBe('before\n');
    },
    45 * 60_000,
  );
}
