import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';

const berth = useBerth();

/** Makes a channel in the workspace's files with one package, which has the program `hello`. */
const MAKE_CHANNEL = `
set -e; mkdir -p package/{bin,info} channel/noarch; cd package
printf '#!/bin/sh\\necho from the package\\n' > bin/hello; chmod +x bin/hello; echo bin/hello > info/files
record='"name":"hello","version":"1","build":"0","build_number":0,"depends":[],"subdir":"noarch"'
echo "{$record}" > info/index.json
python3 -m tarfile -c ../channel/noarch/hello-1-0.tar.bz2 bin info; cd ../channel/noarch
sum=$(md5sum < hello-1-0.tar.bz2 | cut -c-32)
echo "{\\"packages\\":{\\"hello-1-0.tar.bz2\\":{$record,\\"md5\\":\\"$sum\\",\\"size\\":$(wc -c < hello-1-0.tar.bz2)}}}" > repodata.json`;

needs('micromamba', 'python3')('a failing sudo or apt-get names a package manager that works', async () => {
  for (const command of ['sudo apt-get install -y jq', 'apt-get install -y jq 2>&1 | tail -3'])
    expect((await berth.call('run_terminal_command', { command })).text).toContain('`micromamba install -y NAME`');

  await berth.sh(MAKE_CHANNEL);
  await berth.sh('micromamba install -qy --override-channels -c "file://$PWD/channel" hello');
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });
  expect(await berth.sh('hello')).toBe('from the package\n');
});

test('a command that only quotes such a message gets no advice', async () => {
  berth.write({ 'old.log': 'sudo: a password is required\n' });
  expect((await berth.call('run_terminal_command', { command: 'cat old.log' })).data.notices).toBeUndefined();
});
