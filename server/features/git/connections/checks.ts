import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Check, failed, ok, skipped, type Verdict, warning } from '../../../lib/check.ts';
import type { Forges } from '../forges/forges.ts';
import type { Connection } from './connection.ts';
import type { Connections } from './store.ts';

const REPOSITORIES_CHECKED = 10;

/** Asks the forge whose token it is, and for the first repositories of the list. */
export async function checkConnection(forges: Forges, connection: Connection, signal?: AbortSignal): Promise<Verdict> {
  const { name, holder, url, repositories } = connection;
  try {
    const forge = forges.of(connection, { signal });
    const { login } = await forge.account();
    const named = repositories.filter((each) => !each.endsWith('*')).slice(0, REPOSITORIES_CHECKED);
    const results = await Promise.allSettled(named.map((path) => forge.defaultBranch(path)));
    const unreached = named.filter((_path, index) => results[index]?.status === 'rejected');
    if (unreached.length === 0) return ok(`reaches ${url} as ${login}`);
    return warning(
      `reaches ${url} as ${login}, but not ${unreached.join(', ')}`,
      'Correct the list, or give the token access.',
    );
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    return failed(error.message, `Then run \`berth git check ${name} --member ${holder.name}\`.`);
  }
}

export function connectionsCheck(forges: Forges, connections: Connections): Check {
  return {
    name: 'git',
    async run(signal): Promise<Verdict> {
      const all = connections.all();
      if (all.length === 0) return skipped('no connection (`berth git add`)');
      const verdicts = await Promise.all(all.map((connection) => checkConnection(forges, connection, signal)));
      const detail = all
        .map((each, index) => `${each.holder.name}/${each.name}: ${verdicts[index]?.detail}`)
        .join('\n');
      const remedies = new Set(verdicts.flatMap((verdict) => ('remedy' in verdict ? [verdict.remedy] : [])));
      // One member's expired token does not mean that the installation is broken.
      return remedies.size === 0 ? ok(detail) : warning(detail, [...remedies].join('\n'));
    },
  };
}
