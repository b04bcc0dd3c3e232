import { core } from './001-core.ts';
import { previews } from './002-previews.ts';
import { people } from './003-people.ts';
import { policy } from './004-policy.ts';
import { workspaces } from './005-workspaces.ts';
import { secrets } from './006-secrets.ts';
import { egress } from './007-egress.ts';
import { history } from './008-history.ts';
import { transfer } from './009-transfer.ts';
import { notion } from './010-notion.ts';

/** In order. A released migration never changes: add the next one. */
export const MIGRATIONS: string[] = [
  core,
  previews,
  people,
  policy,
  workspaces,
  secrets,
  egress,
  history,
  transfer,
  notion,
];
