import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ForgeConfig } from '../../protocol/git.ts';
import { shellQuote } from '../../protocol/shell.ts';

export const LFS_FILTER = {
  clean: 'git-lfs clean -- %f',
  smudge: 'git-lfs smudge -- %f',
  process: 'git-lfs filter-process',
  required: 'true',
};

const quoted = (text: string): string => `"${text.replace(/\p{Cc}/gu, ' ').replace(/["\\]/g, '\\$&')}"`;

function section(name: string, subsection: string | undefined, entries: [string, string][]): string {
  const heading = subsection === undefined ? name : `${name} ${quoted(subsection)}`;
  return `[${heading}]\n${entries.map(([key, value]) => `\t${key} = ${quoted(value)}\n`).join('')}`;
}

/** Gives the pass of the command that runs git, or says why there is none. */
function credentialHelper(refusal: string | undefined): string {
  const answer = refusal
    ? `printf '%s\\n' ${shellQuote(refusal)} >&2`
    : `printf 'username=berth\\npassword=%s\\n' "$BERTH_GIT_PASS"`;
  return `!f() { [ "$1" != get ] || ${answer}; }; f`;
}

/** The filter is set only where its program is, since a required filter that is missing fails a checkout. */
export function hasLfs({ PATH = '' }: Record<string, string>): boolean {
  return PATH.split(':').some((folder) => existsSync(join(folder, 'git-lfs')));
}

function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

/** Writes a system configuration that starts with the image's own, and returns its path. */
export function writeSystemConfig(folder: string, forges: ForgeConfig[], base: Record<string, string>): string {
  mkdirSync(folder, { recursive: true });
  const sections = [section('include', undefined, [['path', base.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig']])];
  if (hasLfs(base)) sections.push(section('filter', 'lfs', Object.entries(LFS_FILTER)));
  const firstAuthor = forges.find(({ author }) => author)?.author;
  if (firstAuthor) sections.push(section('user', undefined, Object.entries(firstAuthor)));

  for (const [index, { url, aliases, author, refusal }] of forges.entries()) {
    const rewrites = aliases.map((alias): [string, string] => ['insteadOf', alias]);
    sections.push(section('url', `${url}/`, rewrites));
    sections.push(section('credential', new URL(url).origin, [['helper', credentialHelper(refusal)]]));
    if (!author || author === firstAuthor) continue;
    const path = join(folder, `author-${index}`);
    replaceFile(path, section('user', undefined, Object.entries(author)));
    for (const start of [`${url}/`, ...aliases])
      sections.push(section('includeIf', `hasconfig:remote.*.url:${start}*/**`, [['path', path]]));
  }
  const path = join(folder, 'config');
  replaceFile(path, sections.join(''));
  return path;
}
