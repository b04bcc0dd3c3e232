import { defineFeature } from '../../kernel/feature.ts';
import { globFiles } from './tools/glob-files.ts';
import { searchText } from './tools/search-text.ts';

export const searchFeature = defineFeature(() => ({ tools: [searchText, globFiles] }));
