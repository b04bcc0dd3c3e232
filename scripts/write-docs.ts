import { writeFileSync } from 'node:fs';
import { settingsReference } from './reference/settings.ts';
import { toolReference } from './reference/tools.ts';

writeFileSync('docs/tools.md', await toolReference());
writeFileSync('docs/settings.md', settingsReference());
