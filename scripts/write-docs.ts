import { writeFileSync } from 'node:fs';
import { settingsReference } from './reference/settings.ts';
import { toolReference } from './reference/tools.ts';

writeFileSync('docs/reference/tools.md', await toolReference());
writeFileSync('docs/reference/settings.md', settingsReference());
