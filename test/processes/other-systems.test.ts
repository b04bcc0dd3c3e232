import { once } from 'node:events';
import { expect, test } from 'vitest';
import { startProgram } from '../../sandbox-image/daemon/processes/node-spawn.ts';

// The daemon starts commands this way only outside Linux, so no other test reaches it.
async function run(command, { stdin, cwd = '/' } = {}) {
  const printed = { stdout: '', stderr: '' };
  const { input, outputs, ended } = await startProgram(
    { file: '/bin/bash', args: ['--norc', '-c', command], cwd, env: { WORD: 'é' } },
    { withInput: stdin !== undefined, accept: (chunk, channel) => (printed[channel] += chunk) },
  );
  input?.end(stdin);
  const [exit] = await Promise.all([ended, ...outputs.map((output) => once(output, 'end'))]);
  return { ...printed, ...exit };
}

test("Node's own spawn gives input, both streams, the exit code and the signal", async () => {
  expect(await run('read -r line; echo "$line $WORD $PWD"; echo err >&2; exit 3', { stdin: 'in\n' })).toEqual({
    stdout: 'in é /\n',
    stderr: 'err\n',
    exitCode: 3,
    signal: null,
  });
  expect(await run('read -r line; kill -9 $$')).toMatchObject({ exitCode: null, signal: 'SIGKILL' });
  await expect(run('true', { cwd: '/no such folder' })).rejects.toMatchObject({ code: 'ENOENT' });
});
