import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { CopyResult } from '../../kernel/workspaces/storage.ts';
import type { ProgramResult } from '../../lib/run-program.ts';

const REFLINK = process.platform === 'linux' ? '--reflink=auto' : '';
const MAX_COMPLAINTS = 200;
const UNREADABLE = /^cp: (?:cannot (?:open|access|stat) )?'?from-(.+?)'?(?: for reading)?: Permission denied$/;
const DISK_FULL = /: (No space left on device|Disk quota exceeded)$/;

/**
 * The command of a job that sees each part as the folders `from-<part>` and `to-<part>`. `find` removes the paths that
 * are left out, because `rm` would follow a link on the way to one.
 */
export function copyCommand(parts: string[], withoutInHome: string[] = []): string[] {
  const depth = Math.max(0, ...withoutInHome.map((path) => path.split('/').length));
  const leftOut = withoutInHome.flatMap((path) => ['-o', '-path', `to-home/${path}`]).slice(1);
  const script = `export LC_ALL=C
for part in ${parts.join(' ')}; do
  cp -a ${REFLINK} "from-$part/." "to-$part/" 2>&1; echo "exit $?"; chmod u+rwx "to-$part/"
done | grep -v ': No such file or directory$' | head -n ${MAX_COMPLAINTS}
[ $# = 0 ] || (cd to-home/ && find . -maxdepth ${depth} \\( "$@" \\) -prune -exec rm -rf {} +)`;
  const relative = leftOut.map((argument) => argument.replace(/^to-home/, '.'));
  return ['sh', '-c', script, 'sh', ...(parts.includes('home') ? relative : [])];
}

/** Throws unless the copy is whole, but for files that could not be read or that vanished while it was made. */
export function readCopyResult(parts: string[], { exitCode, stdout, stderr }: ProgramResult): CopyResult {
  const lines = stdout.split('\n').filter(Boolean);
  const complaints = lines.filter((line) => !/^exit [01]$/.test(line));
  if (complaints.some((line) => DISK_FULL.test(line))) {
    throw new BerthError(
      'E_NO_SPACE',
      "The server's disk has no room for the copy, and nothing of it is left. Try again once the operator has made room.",
    );
  }
  const unreadable = complaints.flatMap((line) => UNREADABLE.exec(line)?.[1]?.replace('/./', '/') ?? []);
  const hasFinished = exitCode === 0 && lines.length - complaints.length === parts.length;
  if (hasFinished && unreadable.length === complaints.length) return { unreadable };
  const cause = complaints.find((line) => !UNREADABLE.test(line)) ?? complaints[0] ?? stderr;
  throw new BerthError(
    'E_CONFLICT',
    `The files could not all be copied, and nothing of the copy is left: ${cause.slice(0, 300).trim() || 'the copy was cut short'}`,
  );
}
