import type { Tool } from '../tool.ts';

export const fileTools: Tool[] = [];
