import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DAEMON_EXECUTABLE, SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type { Bundle } from '../bundle.ts';
import type { SandboxJob } from '../folders/job.ts';
import type { PlacedSpec } from '../folders/layout.ts';
import { ISOLATION, SANDBOX_UID } from './bubblewrap.ts';

interface Launch {
  command: string[];
  env: Record<string, string>;
  cwd: string;
  cleanUp?(): void;
}

/** How programs are started on this machine: under bubblewrap, or bare. */
export interface Launcher {
  daemon(spec: PlacedSpec): Promise<Launch>;
  job(job: SandboxJob): Launch;
}

/** The descriptor on which bubblewrap tells the id of the sandbox's first process. */
export const INFO_FD = 4;

/** Holds the daemon back until the server has recorded it, so that a crash in between leaves no unrecorded sandbox. */
const ONCE_RECORDED = ['/bin/sh', '-c', 'read -r recorded && unset PWD && exec "$@" </dev/null', 'sh'];

/** Closes the descriptors that Node passes on from the server, since an open folder is a way out of a sandbox. */
const WITHOUT_INHERITED = [
  ...['bash', '--norc', '-c'],
  `for fd in /dev/fd/*; do fd=\${fd##*/}; [[ $fd = [0-${INFO_FD}*] ]] || eval "exec $fd>&-"; done; exec "$@"`,
  'bash',
];

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

function daemonEnvironment(home: string, path: string): Record<string, string> {
  return { HOME: home, PATH: path, USER: SANDBOX.user, LOGNAME: SANDBOX.user, SHELL: '/bin/bash', LANG: 'C.UTF-8' };
}

export function sandboxedLauncher(bundle: Bundle, mounts: string[], bwrap: string): Launcher {
  const path = `${dirname(process.execPath)}:${SYSTEM_PATH}:${SANDBOX.bundle}`;
  return {
    async daemon({ id, folders, runtimeDir, network }): Promise<Launch> {
      const accounts = {
        passwd: `${SANDBOX.user}:x:${SANDBOX_UID}:${SANDBOX_UID}::${SANDBOX.home}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
        group: `${SANDBOX.user}:x:${SANDBOX_UID}:\nnogroup:x:65534:\n`,
      };
      for (const [name, text] of Object.entries(accounts)) await writeFile(join(runtimeDir, name), text);
      const command = [
        ...WITHOUT_INHERITED,
        ...[bwrap, ...ISOLATION, '--new-session', ...(network === 'full' ? [] : ['--unshare-net'])],
        ...['--hostname', id, ...mounts],
        ...Object.keys(accounts).flatMap((name) => ['--ro-bind', join(runtimeDir, name), `/etc/${name}`]),
        ...['--ro-bind', bundle.dir, SANDBOX.bundle, '--bind', folders.files, SANDBOX.files],
        ...['--bind', folders.home, SANDBOX.home, '--bind', folders.state, SANDBOX.state],
        ...['--remount-ro', '/', '--chdir', '/', '--info-fd', `${INFO_FD}`],
        ...[...ONCE_RECORDED, `${SANDBOX.bundle}/${DAEMON_EXECUTABLE}`, `${SANDBOX.bundle}/daemon.js`],
      ];
      return { command, env: daemonEnvironment(SANDBOX.home, path), cwd: '/' };
    },
    job({ folders, writable, command }): Launch {
      const binds = Object.entries(folders).flatMap(([name, folder]) => [
        writable ? '--bind' : '--ro-bind',
        folder,
        `/job/${name}`,
      ]);
      // `runProgram` makes the new session. One of bubblewrap's would take the job out of the group that is killed.
      const sandbox = [
        ...WITHOUT_INHERITED,
        bwrap,
        ...ISOLATION,
        '--unshare-net',
        '--die-with-parent',
        ...mounts,
        '--dir',
        '/job',
        ...binds,
        '--chdir',
        '/job',
      ];
      return { command: [...sandbox, ...command], env: daemonEnvironment('/tmp', path), cwd: '/' };
    },
  };
}

export function bareLauncher(bundle: Bundle): Launcher {
  const path = `${dirname(process.execPath)}:${process.env.PATH ?? SYSTEM_PATH}:${bundle.dir}`;
  return {
    daemon: async ({ folders }) => ({
      command: [
        ...WITHOUT_INHERITED,
        ...ONCE_RECORDED,
        join(bundle.dir, DAEMON_EXECUTABLE),
        join(bundle.dir, 'daemon.js'),
        '--files',
        folders.files,
        '--state',
        folders.state,
      ],
      env: daemonEnvironment(folders.home, path),
      cwd: '/',
    }),
    job({ folders, command }): Launch {
      const cwd = mkdtempSync(join(tmpdir(), 'berth-job-'));
      for (const [name, folder] of Object.entries(folders)) symlinkSync(folder, join(cwd, name));
      return {
        command,
        env: daemonEnvironment(cwd, path),
        cwd,
        cleanUp: () => rmSync(cwd, { recursive: true, force: true }),
      };
    },
  };
}
