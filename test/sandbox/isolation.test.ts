import { closeSync, mkdirSync, openSync, readdirSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type Berth, ownBerth, useBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { findProgram, needs } from '../support/programs.ts';

describe('under bubblewrap', () => {
  const config = {
    workspaces: {
      default: { env: { MIRROR: 'from-config' } },
      offline: { network: 'none' },
      open: { network: 'full' },
    },
  };
  const berth = useBerth({ env: { NODE_ENV: 'production', SERVER_ONLY: 'server-side-value' }, config });

  needs('bwrap')("a command cannot see the server's state, its code or the user's home", async () => {
    await berth.sh('touch marker', { workspace: 'offline' });
    const paths = [
      berth.dataDir,
      berth.dir,
      PROJECT,
      join(homedir(), '.profile'),
      '/etc/shadow',
      '/run',
      '/workspace/marker',
    ];
    expect(await berth.sh(`for path in ${paths.join(' ')}; do [ -e $path ] && echo $path; done; true`)).toBe('');
    expect((await berth.call('workspace_info')).data.isolation).toBe('bubblewrap');
  });

  needs('bwrap')("no process that a command can see holds the server's environment", async () => {
    const environments = await berth.sh(`env; cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n'; true`);
    expect(environments).toContain('MIRROR=from-config');
    for (const leaked of [berth.token, 'server-side-value', 'NODE_ENV']) expect(environments).not.toContain(leaked);
  });

  needs('bwrap')('a command is not root, has no capabilities, and cannot change the system or the daemon', async () => {
    expect(await berth.sh('id -un; grep -E "CapEff|NoNewPrivs" /proc/self/status')).toMatch(
      /^berth\nCapEff:\s+0{16}\nNoNewPrivs:\s+1\n$/,
    );
    expect(await berth.sh('for dir in / /usr /etc /opt/berth; do [ -w $dir ] && echo $dir; done; true')).toBe('');
  });

  needs('bwrap', 'curl')('network none cannot reach the server, which network full can', async () => {
    const command = `curl -s --noproxy '*' ${berth.url}/health || echo unreachable`;
    expect(await berth.sh(command, { workspace: 'offline' })).toBe('unreachable\n');
    expect(await berth.sh(command, { workspace: 'open' })).toBe('{"status":"ok"}');
  });

  needs('bwrap')('the daemon does not go by the name of node', async () => {
    expect(await berth.sh('cat /proc/$PPID/comm; tr "\\0" " " < /proc/$PPID/cmdline')).toMatch(/^berthd\n(?!.*node)/);
  });
});

needs('bwrap')('a folder that the server inherited open does not reach a workspace', async () => {
  const berth = ownBerth();
  const folder = openSync(berth.dir, 'r');
  berth.inherits = { 200: folder };
  await berth.open();
  closeSync(folder);
  expect(readlinkSync(`/proc/${berth.process!.pid}/fd/200`)).toBe(berth.dir);
  const held = await berth.sh('readlink /proc/[0-9]*/fd/*; true');
  expect(held).toContain('/dev/null');
  expect(held.split('\n')).not.toContain(berth.dir);
});

/** A PATH with the system's programs, less bubblewrap. */
function pathWithoutBubblewrap({ dir }: Berth) {
  const folder = join(dir, 'bin');
  mkdirSync(folder);
  for (const name of ['sh', 'bash', 'env', 'cat', 'sleep']) symlinkSync(findProgram(name)!, join(folder, name));
  return folder;
}

test('without bubblewrap it says so, and refuses to be public unless allowed', async () => {
  const berth = ownBerth({ env: { BERTH_PUBLIC_URL: 'https://berth.example.com' } });
  berth.env.PATH = pathWithoutBubblewrap(berth);
  await expect(berth.start()).rejects.toThrow(/no sandbox.*BERTH_ALLOW_UNSANDBOXED/);

  berth.env.BERTH_ALLOW_UNSANDBOXED = 'true';
  await berth.open();
  expect(berth.output).toContain('NOT SANDBOXED');
  expect((await berth.call('workspace_info')).data).toMatchObject({
    isolation: 'none',
    warning: expect.stringContaining('no sandbox'),
  });
  berth.write({ file: 'bare' });
  expect((await berth.call('read_text_file', { path: '/workspace/file' })).data.text).toBe('bare');
});

test.runIf(process.platform === 'linux')('a bubblewrap that fails stops the start, with the remedy', async () => {
  const berth = ownBerth();
  berth.env.PATH = pathWithoutBubblewrap(berth);
  writeFileSync(join(berth.env.PATH, 'bwrap'), '#!/bin/sh\necho "setting up uid map: Permission denied" >&2; exit 1', {
    mode: 0o755,
  });
  await expect(berth.start()).rejects.toThrow(/Permission denied.*AppArmor/);
});

test("the operator's folder is served, unless it holds Berth's own files", async () => {
  const berth = ownBerth();
  berth.env.BERTH_WORKSPACE_DIR = berth.dir;
  await expect(berth.start()).rejects.toThrow(/contains the place of the data folder/);

  berth.env.BERTH_WORKSPACE_DIR = join(berth.dir, 'project');
  await expect(berth.start()).rejects.toThrow(/not an existing folder/);

  mkdirSync(berth.env.BERTH_WORKSPACE_DIR);
  await berth.open();
  await berth.sh('touch made-by-agent');
  expect(readdirSync(berth.env.BERTH_WORKSPACE_DIR)).toEqual(['made-by-agent']);
});

test('a second server on the same data folder is refused', async () => {
  const berth = await ownBerth().open();
  expect(await berth.cli('serve')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Another Berth is using'),
  });
  expect(await berth.sh('printf fine')).toBe('fine');
});
