import { egress } from '../../../features/egress/migrations.ts';
import { history } from '../../../features/history/migrations.ts';
import { notion } from '../../../features/notion/migrations.ts';
import { policy } from '../../../features/policy/migrations.ts';
import { previews } from '../../../features/previews/migrations.ts';
import { secrets } from '../../../features/secrets/migrations.ts';
import { transfer } from '../../../features/transfer/migrations.ts';
import { core } from './001-core.ts';
import { people } from './003-people.ts';
import { workspaces } from './005-workspaces.ts';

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
