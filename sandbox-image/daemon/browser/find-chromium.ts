import { execFile } from 'node:child_process';
import { BerthError } from '../../protocol/errors.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome'];
const FIRST_FOUND = 'for name; do found=$(command -v -- "$name") && [ -x "$found" ] && echo "$found" && break; done';

export function findChromium(configured: string | undefined, env: Record<string, string>): Promise<string | undefined> {
  return new Promise((resolve) => {
    const names = configured ? [configured] : NAMES;
    execFile('/bin/sh', ['-c', FIRST_FOUND, 'sh', ...names], { env }, (_error, found) =>
      resolve(found.trim() || undefined),
    );
  });
}

export function noChromium(configured: string | undefined): BerthError {
  const cause = configured
    ? 'BERTH_CHROMIUM names no program that this workspace can see'
    : 'This workspace has no Chromium';
  return new BerthError(
    'E_BROWSER_UNAVAILABLE',
    `${cause}. The operator can install it (apt install chromium) in the workspace's image, or on the host for the local runtime, and set BERTH_CHROMIUM if it is not on the PATH. http_probe works without.`,
  );
}
