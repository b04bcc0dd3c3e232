import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { nearestName } from '../../lib/nearest-name.ts';
import { urlOf } from './ids.ts';
import type { ProjectSettings } from './settings.ts';

export interface Project extends Omit<ProjectSettings, 'notion_page' | 'decisions_page'> {
  name: string;
  notionUrl?: string;
  decisionsPageId?: string;
}

export function listProjects(configured: Record<string, ProjectSettings>): Project[] {
  return Object.entries(configured).map(([name, { notion_page, decisions_page, ...keyValues }]) => ({
    name,
    ...keyValues,
    notionUrl: notion_page && urlOf(notion_page),
    decisionsPageId: decisions_page ?? notion_page,
  }));
}

/** An exact name wins. Otherwise letter case, spaces, hyphens and underscores do not matter. */
export function findProject(projects: Project[], typed: string): Project {
  const key = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const found = projects.find(({ name }) => name === typed) ?? projects.find(({ name }) => key(name) === key(typed));
  if (found) return found;
  const nearest = nearestName(
    typed,
    projects.map(({ name }) => name),
  );
  throw new BerthError(
    'E_NOT_FOUND',
    `There is no project "${typed.slice(0, 100)}". The nearest is "${nearest}"; project_list_apps lists all.`,
  );
}

const bullets = (items: string[]): string => items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n');

function sections(parts: Record<string, string | undefined>): string {
  return Object.entries(parts)
    .filter(([, body]) => body?.trim())
    .map(([heading, body]) => `## ${heading}\n\n${body?.trim()}`)
    .join('\n\n');
}

/** A project in Markdown. With a goal, it is a prompt for a coding agent. */
export function briefOf(project: Project, goal?: string, constraints: string[] = []): string {
  const { name, description, status, repository, stack, notionUrl, context } = project;
  const keyValues = Object.entries({
    Status: status,
    Repository: repository,
    Stack: stack.join(', '),
    Notion: notionUrl,
  });
  const about = [description, bullets(keyValues.filter(([, value]) => value).map((fact) => fact.join(': ')))];
  const body = sections({
    Goal: goal,
    Project: about.filter(Boolean).join('\n\n'),
    Context: context,
    Constraints: bullets([...new Set([...project.constraints, ...constraints])].filter((each) => each.trim())),
    'When you finish': goal && 'Run the checks that the project has. Say what changed, what you ran, and what is left.',
  });
  return `# ${name}\n\n${body}`.trim();
}
