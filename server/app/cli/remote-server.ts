import type { Transport } from '../../../client/api.ts';
import type { Connection } from '../../../client/connection.ts';
import { Remote } from '../../../client/remote.ts';
import type { Access } from '../../../client/saved-login.ts';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { AppSettings } from '../settings/schema.ts';

/** The Berth that commands act on. */
export interface Server extends Pick<CommandContext<AppSettings>, 'settings' | 'runtime'> {
  isRemote: boolean;
  connection: Connection & { transport: Transport };
}

export function needsDataFolder(): never {
  throw new OperatorError(
    "This command needs the server's data folder. Run it on the server, with the whole program and without BERTH_URL.",
  );
}

export function remoteServer(access: Access): Server {
  return { isRemote: true, connection: new Remote(access), settings: needsDataFolder, runtime: needsDataFolder };
}
