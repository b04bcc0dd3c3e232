import { mkdirSync } from 'node:fs';
import { PROJECT } from '../support/paths.ts';
import { isInHistory, RELEASES } from '../upgrade/releases.ts';
import { output } from './programs.ts';

/** The commit that existing installations run. */
const RELEASE = RELEASES.at(-1)!;

/** A shallow clone lacks it. */
export const hasRelease = () => isInHistory(RELEASE);

export async function checkOutRelease(folder: string) {
  mkdirSync(folder, { recursive: true });
  await output(['sh', '-c', `git archive ${RELEASE} | tar -x -C "$0"`, folder], { cwd: PROJECT });
}
