import type { Tool } from '../tool.ts';
import { globFiles } from './glob-files.ts';
import { searchText } from './search-text.ts';

export const searchTools: Tool[] = [searchText, globFiles];
