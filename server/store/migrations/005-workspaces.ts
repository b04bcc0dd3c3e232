export const workspaces = '';
