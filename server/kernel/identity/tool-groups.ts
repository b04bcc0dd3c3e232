export const TOOL_GROUPS = [
  'info',
  'files',
  'search',
  'processes',
  'previews',
  'browser',
  'history',
  'workspaces',
  'code',
  'git',
  'notion',
  'tasks',
] as const;

export type ToolGroup = (typeof TOOL_GROUPS)[number];
