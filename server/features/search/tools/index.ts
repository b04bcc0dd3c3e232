import type { Tool } from '../../../kernel/tools/tool.ts';
import { globFiles } from './glob-files.ts';
import { searchText } from './search-text.ts';

export const searchTools: Tool[] = [searchText, globFiles];
