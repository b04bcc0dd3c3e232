import { hash } from 'node:crypto';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { TemplateSettings } from '../../kernel/settings/workspaces.ts';
import { type GitSource, parseGitUrl } from '../../lib/git-url.ts';

/** A change to any other setting leads to a new build, so a setting that is added later is safe by default. */
const NOT_IN_A_BUILD = [
  'description',
  'members',
  'prebuild',
  'pool',
  'ttl_minutes',
  'idle_minutes',
  'full_access',
  'services',
];

/** What a build was made from, as two hashes. */
export interface Recipe {
  /** A build with another `whole` is out of date. */
  whole: string;
  /** A build with another `base` is of no use, not even as the last good one. */
  base: string;
}

const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 32);

export function repositoryOf({ git_url }: { git_url?: string }): GitSource | undefined {
  return git_url === undefined ? undefined : parseGitUrl(git_url);
}

/** The repository and branch, without a login. */
export function addressOf(source: { git_url?: string }): string | undefined {
  const repository = repositoryOf(source);
  return repository && [repository.url, repository.ref].filter(Boolean).join('#');
}

export function recipeOf(template: TemplateSettings, settings: Settings): Recipe {
  const base = [addressOf(template), template.root ?? settings.BERTH_ROOT];
  const relevant = Object.entries(template)
    .filter(([name, value]) => value !== undefined && !NOT_IN_A_BUILD.includes(name))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return { whole: digest([base, relevant, settings.env]), base: digest(base) };
}

export function isPrepared({ prebuild, pool }: TemplateSettings): boolean {
  return prebuild || pool > 0;
}

export function preparedTemplates({ templates }: Settings): Map<string, TemplateSettings> {
  return new Map(Object.entries(templates).filter(([, template]) => isPrepared(template)));
}
