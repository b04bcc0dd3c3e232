import { SANDBOX } from '../../sandbox-image/protocol/layout.ts';

/** A container's `passwd` and `group`, since `whoami`, `ssh` and many libraries fail for a uid with no name. */
export function accountFiles(uid: number, gid: number): { passwd: string; group: string } {
  const text = (...lines: string[]): string => `${lines.join('\n')}\n`;
  return {
    passwd: text(
      `${SANDBOX.user}:x:${uid}:${gid}::${SANDBOX.home}:/bin/bash`,
      'root:x:0:0::/root:/usr/sbin/nologin',
      'nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin',
    ),
    group: text(`${SANDBOX.user}:x:${gid}:`, 'root:x:0:', 'tty:x:5:', 'nogroup:x:65534:'),
  };
}
