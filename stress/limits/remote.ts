import { urlOf } from '../../client/api.ts';
import { Berth } from '../../client/berth.ts';
import { Remote } from '../../client/remote.ts';
import { type Outcome, outcomeOf, type Probes, type Scene, text } from './probe.ts';

const accesses = new WeakMap<Scene, Promise<{ url: string; token: string }>>();

/** Each probe has a member of its own, since connections count by member. */
function accessIn(scene: Scene, member: string): Promise<{ url: string; token: string }> {
  const { target } = scene;
  const make = async (): Promise<{ url: string; token: string }> => {
    await target.operator('POST', '/api/members', { name: member });
    const { secret } = await target.operator('POST', '/api/tokens', { name: member, kind: 'admin', member });
    return { url: target.url, token: secret };
  };
  const access = accesses.get(scene) ?? make();
  accesses.set(scene, access);
  return access;
}

export const remoteProbes: Probes = {
  "a member's connections by `exec`, `forward` and SSH": {
    /** Each is an SSH channel that has not sent its request yet, and so costs no process. */
    async counted(scene): Outcome {
      const remote = new Remote(await accessIn(scene, 'connecting'));
      const socket = await remote.webSocket(urlOf('/api/workspaces/:workspace/ssh', { workspace: 'default' }));
      scene.afterwards(() => socket.terminate());
      // A refusal is sent at once, so it comes before the answer to a ping.
      return new Promise((resolve, reject) => {
        socket.once('open', () => socket.ping()).once('error', reject);
        socket.once('pong', () => resolve('ok'));
        socket.once('message', (message) => resolve(JSON.parse(String(message)).error.code));
      });
    },
  },
  'a command for `berth exec`, with its variables, as JSON': {
    async sized(scene, bytes): Outcome {
      const command = `: ${text(bytes - JSON.stringify({ command: ': ' }).length)}`;
      return outcomeOf(new Berth(await accessIn(scene, 'commanding')).workspace('default').exec(command));
    },
  },
};
