import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { contains } from '../../lib/paths.ts';

export const SANDBOX_UID = 1000;

/** Started by root, bubblewrap keeps every capability unless told otherwise. */
export const ISOLATION = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--cap-drop', 'ALL', '--uid', `${SANDBOX_UID}`, '--gid', `${SANDBOX_UID}`],
];

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];

/** What programs need from /etc. The rest of it can hold the host's secrets. */
const ETC_ENTRIES =
  /^(alternatives|ld\.so\..*|hosts|resolv\.conf|nsswitch\.conf|host\.conf|gai\.conf|services|protocols|localtime|timezone|os-release|debian_version|fonts|terminfo|inputrc|mime\.types|magic|matplotlibrc|vim|chromium(\.d)?|python[\d.]*|java.*|perl|ca-certificates|crypto-policies)$/;
/** Debian's Maven does not start without these. Its `settings.xml` can hold passwords. */
const MAVEN_FILES = ['/etc/maven/m2.conf', '/etc/maven/logging'];
const TRUST_STORES = [
  '/etc/ssl/certs',
  '/etc/ssl/cert.pem',
  '/etc/ssl/openssl.cnf',
  '/etc/pki/ca-trust',
  '/etc/pki/tls/certs',
  '/etc/pki/tls/cert.pem',
];

/** Holds `node`, `npm` and their headers, and nothing else that their prefix may hold: it can be the user's home. */
const NODE_PARTS = [
  'bin/node',
  'bin/npm',
  'bin/npx',
  'bin/corepack',
  'lib/node_modules/npm',
  'lib/node_modules/corepack',
  'include/node',
];

function expose(path: string): string[] {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return [];
  return entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

function isSystemPath(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => contains(folder, path));
}

function nodeMounts(): string[] {
  if (isSystemPath(process.execPath)) return [];
  const prefix = dirname(dirname(process.execPath));
  const lib = join(prefix, 'lib');
  // A Node that was built against shared libraries finds them in its own prefix.
  const libraries = existsSync(lib) && readdirSync(lib).some((name) => name.startsWith('libnode.so')) ? [lib] : [];
  return [...new Set([process.execPath, ...libraries, ...NODE_PARTS.map((part) => join(prefix, part))])].flatMap(
    expose,
  );
}

/** The host's programs, read-only. `hidden` paths are covered up where they lie inside a system folder. */
export function systemMounts(hidden: string[]): string[] {
  const etc = readdirSync('/etc')
    .filter((name) => ETC_ENTRIES.test(name))
    .map((name) => `/etc/${name}`);
  const covered = [...hidden, homedir()]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path))
    .filter(isSystemPath);
  const outermost = covered.filter((path) => !covered.some((other) => other !== path && contains(other, path)));
  return [
    ...SYSTEM_FOLDERS.flatMap(expose),
    ...[...etc, ...MAVEN_FILES, ...TRUST_STORES].flatMap((path) => ['--ro-bind-try', path, path]),
    ...outermost.flatMap((path) =>
      lstatSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path],
    ),
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'],
    ...nodeMounts(),
  ];
}

/** False where bubblewrap is not installed. One that is installed but fails stops the start, so that nobody runs unsandboxed by accident. */
export function probeBubblewrap(mounts: string[]): boolean {
  const probe = spawnSync('bwrap', [...ISOLATION, '--unshare-net', ...mounts, '/bin/sh', '-c', ':'], {
    encoding: 'utf8',
  });
  if (errnoOf(probe.error) === 'ENOENT') return false;
  if (probe.status === 0) return true;
  throw new OperatorError(
    `bubblewrap is installed but cannot make a sandbox (${probe.stderr?.trim() || probe.error?.message}). It needs user namespaces: on Ubuntu 24.04 and later, ` +
      'give /usr/bin/bwrap an AppArmor profile with "userns," or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Or use Docker: `docker compose up`.',
  );
}
