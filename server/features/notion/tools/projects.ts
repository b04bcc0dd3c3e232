import { z } from 'zod';
import { ADDS, defineTools, READS, serverTool } from '../../../kernel/tools/tool.ts';
import { briefOf, findProject, type Project } from '../projects.ts';
import { connection, describeWrite, type NotionAccess, withFewNotes } from './access.ts';

const projectName = z.string().max(200);

export const projectTools = defineTools(({ isConnected, markdown, open }: NotionAccess, projects: Project[]) => {
  const reads = { group: 'notion', annotations: READS, availableTo: (): boolean => projects.length > 0 } as const;
  return [
    serverTool({
      name: 'project_list_apps',
      title: 'List projects',
      description: "Lists the team's projects.",
      ...reads,
      input: {},
      run: async () => ({ projects: projects.map(({ name, description, status }) => ({ name, description, status })) }),
      render: (listed) =>
        listed.projects
          .map(({ name, description, status }) => [name, status && `(${status})`, description && `- ${description}`])
          .map((parts) => parts.filter(Boolean).join(' '))
          .join('\n'),
    }),
    serverTool({
      name: 'project_get_context',
      title: 'Read project',
      description: "Gives a project's stack, context and constraints.",
      ...reads,
      input: { projectName },
      run: async ({ projectName }) => findProject(projects, projectName),
      render: (project) => briefOf(project),
    }),
    serverTool({
      name: 'mission_log_decision',
      title: 'Log decision',
      group: 'notion',
      description: "Records a project's decision as a Notion page.",
      annotations: { ...ADDS, openWorldHint: true },
      availableTo: (caller) => projects.length > 0 && isConnected(caller),
      input: {
        projectName,
        decisionTitle: z.string().trim().min(1),
        decisionDetails: z.string(),
        category: z.string().trim().max(200).optional(),
        connection,
      },
      async run({ projectName, decisionTitle, decisionDetails, category, connection }, context) {
        const { name, decisionsPageId } = findProject(projects, projectName);
        const { locateParent, writeTyped } = await import('../writing/write.ts');
        const notion = await open(context, connection);
        const target = await locateParent(notion, decisionsPageId, "the project's decisions_page setting");
        const keyValues = {
          Project: name,
          Category: category,
          Date: new Date().toISOString().slice(0, 10),
          'Logged by': `${context.caller.name} (${context.caller.member.name})`,
        };
        return withFewNotes(
          await writeTyped(notion, markdown, { target, title: decisionTitle }, decisionDetails, keyValues),
        );
      },
      render: describeWrite,
    }),
    serverTool({
      name: 'codex_generate_prompt',
      title: 'Write coding prompt',
      description: "Writes a coding agent's prompt from a goal and a project's context.",
      ...reads,
      input: {
        projectName,
        goal: z.string().trim().min(1).max(10_000),
        constraints: z.array(z.string().max(2000)).max(50).optional(),
      },
      run: async ({ projectName, goal, constraints }) => ({
        prompt: briefOf(findProject(projects, projectName), goal, constraints),
      }),
      render: ({ prompt }) => prompt,
    }),
  ];
});
