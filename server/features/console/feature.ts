import { defineFeature } from '../../kernel/feature.ts';
import { registerPages } from './pages.ts';

export const consoleFeature = defineFeature(() => ({ routes: registerPages }));
