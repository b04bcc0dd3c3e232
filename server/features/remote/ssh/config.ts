import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { createApi } from '../../../../client/api.ts';
import { Remote } from '../../../../client/remote.ts';
import { clientFolder, requireAccess, writePrivateFile } from '../../../../client/saved-login.ts';
import { errnoOf } from '../../../../sandbox-image/protocol/errors.ts';
import { SANDBOX } from '../../../../sandbox-image/protocol/layout.ts';
import { shellWord } from '../../../../sandbox-image/protocol/shell.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import type { RemoteEndpoint } from '../endpoints.ts';
import { HOST_SUFFIX } from './hosts.ts';
import { SshKey } from './keys.ts';

export const FILES = { key: 'ssh_key', publicKey: 'ssh_key.pub', knownHosts: 'known_hosts', config: 'ssh_config' };

const IS_WINDOWS = process.platform === 'win32';
const pathOf = (name: string): string => join(clientFolder(), name);
const quoted = (path: string): string =>
  `"${IS_WINDOWS ? path.replaceAll('\\', '/') : path.replace(/["\\]/g, '\\$&')}"`;
/** Most settings take `%` for the start of a token. */
const literal = (text: string): string => text.replaceAll('%', '%%');

/** Writes what OpenSSH needs into the client's folder, and has the person's own configuration include it. */
export async function sshConfig({ print }: { print?: boolean }): Promise<void> {
  const api = createApi<RemoteEndpoint>(new Remote(requireAccess()).transport);
  const { authority } = await api('GET', '/api/ssh');
  if (!/^ssh-ed25519 [\w+/]+$/.test(authority))
    throw new OperatorError('The server sent no SSH key. Check its address.');
  writePrivateFile(FILES.knownHosts, `@cert-authority *${HOST_SUFFIX} ${authority}\n`);
  // OpenSSH cannot do without a key. This one opens nothing by itself: the login is what lets a person in.
  if (![FILES.key, FILES.publicKey].map(pathOf).every(existsSync)) {
    const key = SshKey.generate();
    writePrivateFile(FILES.key, key.privateFile);
    writePrivateFile(FILES.publicKey, `${key.publicLine}\n`);
  }
  writePrivateFile(FILES.config, hostBlock());
  if (print) return void process.stdout.write(hostBlock());
  const own = join(homedir(), '.ssh', 'config');
  include(own, `Include ${quoted(pathOf(FILES.config))}`);
  console.log(`${own} now covers every workspace. Try \`ssh default${HOST_SUFFIX}\`.`);
}

function hostBlock(): string {
  // Whole paths, since an editor does not start ssh with the PATH of a shell.
  const program = [process.execPath, realpathSync(process.argv[1] as string)];
  const word = IS_WINDOWS ? (text: string): string => `"${text}"` : shellWord;
  const settings = [
    `User ${SANDBOX.user}`,
    `ProxyCommand ${literal(program.map(word).join(' '))} ssh-proxy ${IS_WINDOWS ? '%h' : "'%h'"}`,
    `IdentityFile ${literal(quoted(pathOf(FILES.key)))}`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    'PreferredAuthentications publickey',
    `UserKnownHostsFile ${literal(quoted(pathOf(FILES.knownHosts)))}`,
    'HostKeyAlgorithms ssh-ed25519-cert-v01@openssh.com',
    'StrictHostKeyChecking yes',
    'UpdateHostKeys no',
    'ForwardAgent no',
    'ForwardX11 no',
    'ServerAliveInterval 30',
  ];
  return [`Host *${HOST_SUFFIX}`, ...settings.map((line) => `  ${line}`), ''].join('\n');
}

/** The line goes first, because the first value of a setting wins, and a later line would belong to another `Host`. */
function include(path: string, line: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const isThere = existsSync(path);
    // Latin-1 gives back every byte as it was.
    const text = isThere ? readFileSync(path, 'latin1').replace(/^\xef\xbb\xbf/, '') : '';
    const ours = Buffer.from(line).toString('latin1');
    const lines = text.split(/(?<=\n)/);
    if (lines[0]?.trim() === ours) return;
    const others = lines.filter((each) => each.trim() !== ours);
    // A link, as into a repository of dotfiles, stays one.
    const target = isThere ? realpathSync(path) : path;
    const content = [ours, text.includes('\r\n') ? '\r\n' : '\n', ...others].join('');
    writeFileSync(`${target}.berth`, content, { encoding: 'latin1', mode: isThere ? statSync(target).mode : 0o600 });
    renameSync(`${target}.berth`, target);
  } catch (error) {
    throw new OperatorError(`${path} cannot be changed (${errnoOf(error)}). Make this its first line: ${line}`);
  }
}
