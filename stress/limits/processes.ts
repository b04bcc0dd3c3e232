import type { Fields } from '../support/client.ts';
import { until } from '../support/processes.ts';
import { calling, codeOf, type Outcome, type Probes, type Scene, text } from './probe.ts';

const INPUT_PART = 128 * 1024;

async function start({ client, afterwards }: Scene, args: Fields): Promise<{ code: string; id: string }> {
  const { code, data } = await client.attempt('start_background_process', {
    command: 'sleep 600',
    wait_ms: 0,
    ...args,
  });
  if (code === 'ok') afterwards(() => client.call('stop_background_process', { id: data.id, signal: 'KILL' }));
  return { code, id: data.id };
}

async function terminalSize(scene: Scene, side: 'cols' | 'rows', size: number): Promise<string> {
  const { code, id } = await start(scene, { command: 'stty size; sleep 600', tty: true, [side]: size });
  if (code !== 'ok') return code;
  const { output } = await scene.client.call('read_process_output', { id, wait_for: '\\d \\d+\\n', cursor: 0 });
  return output.split(/\s/).includes(`${size}`) ? 'ok' : 'capped';
}

/** Gives the port of an app, which the first call starts. */
async function appPort(scene: Scene, place: number): Promise<number> {
  const port = 8000;
  if (place > 1) return port;
  const { id } = await start(scene, {
    command: `node -e "http.createServer((_, reply) => reply.end()).listen(${port})"`,
  });
  await until(
    'the app listened',
    async () => (await scene.client.call('read_process_output', { id, wait_for_port: port })).waitResult === 'met',
  );
  return port;
}

export const processProbes: Probes = {
  'previews of a member': {
    async counted(scene, place): Outcome {
      if (place === 1) scene.afterwards(() => scene.client.call('stop_preview'));
      return codeOf(scene.client, 'share_preview', { port: await appPort(scene, place), confirm_public: true });
    },
  },
  'browser sessions in a workspace': {
    async counted(scene, place): Outcome {
      const { code, data } = await scene.client.attempt('browser_open', { port: await appPort(scene, place) });
      if (code === 'ok') scene.afterwards(() => scene.client.call('browser_close', { session_id: data.sessionId }));
      return code;
    },
  },
  'input not yet read': {
    async sized(scene, bytes): Outcome {
      const typing = { id: (await start(scene, {})).id, wait_ms: 0 };
      // In parts that the policy can read. Only what was sent before a call counts against it.
      for (let left = bytes; left > 0; left -= INPUT_PART) {
        const code = await codeOf(scene.client, 'write_process_input', {
          ...typing,
          text: text(Math.min(left, INPUT_PART)),
        });
        if (code !== 'ok') return code;
      }
      return codeOf(scene.client, 'write_process_input', { ...typing, text: 'more' });
    },
  },
  'commands running in a workspace': { counted: async (scene) => (await start(scene, {})).code, atOnce: 8 },
  "a command's text": calling('run_terminal_command', (bytes) => ({ command: 'true #'.padEnd(bytes, 'x') })),
  'a variable, with its name': calling('run_terminal_command', (bytes) => ({
    command: 'true',
    env: { A: text(bytes - 'A='.length) },
  })),
  'output in one result': {
    async sized({ client }, bytes): Outcome {
      const command = `head -c ${bytes} /dev/zero | tr '\\0' x`;
      return (await client.call('run_terminal_command', { command })).outputTruncated ? 'cut' : 'ok';
    },
  },
  'output with `max_bytes`': {
    async sized({ client }, bytes): Outcome {
      const { id } = await client.call('run_terminal_command', { command: `head -c ${bytes} /dev/zero | tr '\\0' x` });
      const { output } = await client.call('read_process_output', { id, max_bytes: bytes, cursor: 0 });
      return output === text(bytes) ? 'ok' : 'cut';
    },
  },
  'keys in a call': {
    sized: async (scene, count) =>
      codeOf(scene.client, 'write_process_input', {
        id: (await start(scene, {})).id,
        keys: Array(count).fill('a'),
        wait_ms: 0,
      }),
  },
  '`wait_for`': calling('start_background_process', (length) => ({ command: 'true', wait_for: text(length) })),
  "a terminal's columns": { sized: (scene, size) => terminalSize(scene, 'cols', size) },
  "a terminal's rows": { sized: (scene, size) => terminalSize(scene, 'rows', size) },
  'a prompt for `delegate_task`': calling('delegate_task', (length) => ({ prompt: text(length) })),
};
