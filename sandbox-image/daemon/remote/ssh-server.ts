import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import { SANDBOX } from '../../protocol/layout.ts';
import { shellWord } from '../../protocol/shell.ts';
import type { DaemonContext } from '../context.ts';
import type { Variables } from '../environment.ts';

interface Session {
  env: Variables;
  hostKey: string;
  hostCertificate: string;
  publicKey: string;
}

interface SshServer {
  command: string;
  env: Variables;
  cleanUp(): void;
}

const SERVERS = ['/usr/local/sbin/sshd', '/usr/sbin/sshd', '/usr/bin/sshd'];
const SFTP_FOLDERS = ['/usr/local/libexec', '/usr/lib/openssh', '/usr/libexec/openssh', '/usr/lib/ssh'];
/** It is in memory, so the workspace's secrets reach no disk, and a full disk locks nobody out. */
const MEMORY_FOLDER = '/dev/shm';
/** Built from `rootless-sshd.c` in the image. */
const ROOTLESS_LIBRARY = '/opt/rootless-sshd.so';
/** The server sets these for each session. */
const SESSION_VARIABLE = /^(TERM|SSH_(CLIENT|CONNECTION|TTY|ORIGINAL_COMMAND))$/;

/** Sets up OpenSSH to serve one connection on its standard input and output. It listens on no port. */
export async function prepareSshServer({ environment, paths }: DaemonContext, session: Session): Promise<SshServer> {
  const sshd = SERVERS.find(existsSync);
  if (!sshd) {
    throw new BerthError(
      'E_UNSUPPORTED',
      "This workspace has no SSH server. Install openssh-server in its image, or on the server's host if it has none. `berth shell` and `berth exec` work without.",
    );
  }
  requireAccount();
  const env = userInfo().uid === 0 ? rootlessVariables() : {};
  const variables = { LANG: 'C.UTF-8', ...(await environment.variables()), ...session.env };
  const folder = mkdtempSync(join(existsSync(MEMORY_FOLDER) ? MEMORY_FOLDER : tmpdir(), 'berth-ssh-'));
  const cleanUp = (): void => rmSync(folder, { recursive: true, force: true });
  const files = {
    config: serverConfig(folder),
    host: session.hostKey,
    'host-cert.pub': session.hostCertificate,
    authorized: session.publicKey,
    session: sessionScript(variables, paths.root),
  };
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), `${text}\n`, { mode: 0o600 });
  } catch (error) {
    cleanUp();
    throw error;
  }
  return { command: `exec ${sshd} -i -e -f ${shellWord(join(folder, 'config'))}`, env, cleanUp };
}

/** A server that is not root can only let in its own account, and clients ask for it by name. */
function requireAccount(): void {
  try {
    if (userInfo().username === SANDBOX.user) return;
  } catch {
    // The user has no entry at all.
  }
  throw new BerthError(
    'E_UNSUPPORTED',
    `SSH needs a sandbox whose user is named ${SANDBOX.user} in /etc/passwd. \`berth shell\` and \`berth exec\` work without.`,
  );
}

function rootlessVariables(): Variables {
  if (existsSync(ROOTLESS_LIBRARY)) return { LD_PRELOAD: ROOTLESS_LIBRARY };
  throw new BerthError(
    'E_UNSUPPORTED',
    "Under a rootless engine, SSH needs an image that starts FROM Berth's own. `berth shell` and `berth exec` work without.",
  );
}

function serverConfig(folder: string): string {
  const sftp = SFTP_FOLDERS.map((each) => join(each, 'sftp-server')).find(existsSync);
  return [
    `HostKey ${folder}/host`,
    `HostCertificate ${folder}/host-cert.pub`,
    `AuthorizedKeysFile ${folder}/authorized`,
    'AuthenticationMethods publickey',
    // The check would refuse the folder's parent, which everyone may write.
    'StrictModes no',
    'AllowAgentForwarding no',
    'X11Forwarding no',
    'PrintMotd no',
    'PrintLastLog no',
    'LogLevel FATAL',
    // An editor opens a session for each terminal.
    'MaxSessions 100',
    `ForceCommand . ${folder}/session`,
    sftp ? `Subsystem sftp ${sftp}` : '',
  ].join('\n');
}

/** OpenSSH starts a session with an empty environment, in the home folder. This gives it what any command has. */
function sessionScript(variables: Variables, projectFolder: string): string {
  const exports = Object.entries(variables)
    .filter(([name]) => /^[a-z_]\w*$/i.test(name) && !SESSION_VARIABLE.test(name))
    .map(([name, value]) => `export ${name}=${shellWord(value)}`);
  return [
    ...exports,
    `cd ${shellWord(projectFolder)}`,
    '[ -n "$SSH_ORIGINAL_COMMAND" ] || exec bash',
    'set -- "$SSH_ORIGINAL_COMMAND"',
    'unset SSH_ORIGINAL_COMMAND',
    'exec bash --norc -c -- "$1"',
  ].join('\n');
}
