import { defineFeature } from '../../kernel/feature.ts';
import { languageServerFor } from './language-servers.ts';
import type { CodeSettings } from './settings.ts';
import { codeTools } from './tools.ts';

interface Dependencies {
  settings: CodeSettings;
}

export const codeFeature = defineFeature(({ settings }: Dependencies) => ({
  tools: codeTools((path) => languageServerFor(settings, path)),
}));
