import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { RepositoryStatus } from '../../../../sandbox-image/protocol/git.ts';
import type { WorkspaceToolContext } from '../../../kernel/tools/tool.ts';
import type { ConnectionAccess } from '../connections/access.ts';
import type { Connection } from '../connections/connection.ts';
import type { Forge } from '../forges/forge.ts';
import type { Forges } from '../forges/forges.ts';
import { addressOfRemote, type RepositoryAddress } from '../repository/address.ts';
import { repositoryAt } from '../repository/status.ts';

export interface SubjectServices {
  access: ConnectionAccess;
  forges: Forges;
}

/** A repository in a workspace, with the way to its forge. */
export interface Subject {
  status: RepositoryStatus;
  remote: string;
  address: RepositoryAddress;
  connection: Connection;
  forge: Forge;
}

/** The workspace names the repository, and the caller's connections decide whether it may be reached. */
export async function subjectAt(
  { access, forges }: SubjectServices,
  { workspace, caller: { member }, signal }: WorkspaceToolContext,
  cwd: string | undefined,
  need: 'read' | 'write',
): Promise<Subject> {
  const status = await repositoryAt(workspace, cwd, signal);
  const { remote } = status;
  if (!remote)
    throw new BerthError(
      'E_PRECONDITION_FAILED',
      'The repository has no remote. Add one with `git remote add origin <address>`.',
    );
  const sites = [...access.usedBy(member, workspace), ...access.withheldFrom(member, workspace)];
  const [address] = sites.flatMap((site) => addressOfRemote(site, remote.url) ?? []);
  if (!address) {
    throw new BerthError(
      'E_DENIED',
      `${member.name} has no git connection for ${remote.url.slice(0, 300)}. They can add one on the console's Git page, or with \`berth git add\`.`,
    );
  }
  const connection = access.choose(member, workspace, address, need);
  return { status, remote: remote.name, address, connection, forge: forges.of(connection, { workspace, signal }) };
}
