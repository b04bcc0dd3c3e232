import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DAEMON_EXECUTABLE } from '../../protocol/layout.ts';
import { shellQuote } from '../../protocol/shell.ts';
import { install } from './files.ts';

const SSH_PROGRAMS = ['ssh', 'scp', 'sftp'];

/** Makes a folder for `PATH`, with `berth-tunnel` and an SSH that uses it. */
export function installPrograms(folder: string, bundleDir: string): string {
  const bin = join(folder, 'bin');
  const script = (name: string, ...words: string[]): string =>
    install(join(bin, name), `#!/bin/sh\nexec ${words.map(shellQuote).join(' ')} "$@"\n`, 0o755);
  const node = ['env', '-u', 'NODE_OPTIONS', '-u', 'NODE_USE_ENV_PROXY', join(bundleDir, DAEMON_EXECUTABLE)];
  const tunnel = script('berth-tunnel', ...node, join(bundleDir, 'tunnel.js'));
  // SSH takes the first value that it finds, so the user's own settings come first.
  const config = install(
    join(folder, 'ssh_config'),
    `Include ~/.ssh/config
Include /etc/ssh/ssh_config
Host * !localhost !*.localhost !127.* !::1
  ProxyCommand ${shellQuote(tunnel)} --stdio '%h:%p'
`,
  );
  const folders = (process.env.PATH ?? '').split(':');
  for (const name of SSH_PROGRAMS) {
    const real = folders.map((each) => join(each, name)).find((path) => existsSync(path));
    if (real) script(name, real, '-F', config);
    else if (existsSync(join(bin, name))) rmSync(join(bin, name));
  }
  return bin;
}
