import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { TemplateSettings } from '../../kernel/settings/workspaces.ts';
import { isListed } from '../../kernel/workspaces/definition.ts';
import { parseGitUrl } from '../../lib/git-url.ts';
import type { WorkspacesSettings } from './settings.ts';

const DEFAULT_TEMPLATE = 'default';

export interface TemplateSummary {
  name: string;
  description?: string;
  repository?: string;
}

export function templatesFor(member: Member, { templates }: WorkspacesSettings): TemplateSummary[] {
  return Object.entries(templates)
    .filter(([, { members }]) => isListed(member, members))
    .map(([name, { description, git_url }]) => ({
      name,
      description,
      repository: git_url && parseGitUrl(git_url)?.url,
    }));
}

export function configuredTemplate(
  name: string | null,
  { templates }: WorkspacesSettings,
): TemplateSettings | undefined {
  return name !== null && Object.hasOwn(templates, name) ? templates[name] : undefined;
}

/** The named template, or else the configuration's default one, if it has one. */
export function chooseTemplate(member: Member, name: string | undefined, settings: WorkspacesSettings): string | null {
  if (name === undefined && !configuredTemplate(DEFAULT_TEMPLATE, settings)) return null;
  const chosen = name ?? DEFAULT_TEMPLATE;
  const offered = templatesFor(member, settings).map((template) => template.name);
  if (offered.includes(chosen)) return chosen;
  const next =
    offered.length > 0 ? `Yours are: ${offered.join(', ')}.` : 'The operator can add one to the configuration.';
  throw new BerthError('E_NOT_FOUND', `There is no template "${chosen}" for you. ${next}`);
}

export function describeTemplate({ name, description, repository }: TemplateSummary): string {
  const about = description ?? repository;
  return about ? `${name} (${about})` : name;
}
