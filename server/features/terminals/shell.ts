import { once } from 'node:events';
import type { WebSocket } from 'ws';
import { urlOf } from '../../../client/api.ts';
import { type Connection, untilOpen } from '../../../client/connection.ts';
import type { ApiContext } from '../../kernel/cli/context.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { terminalsFeature } from './feature.ts';

export type TerminalEndpoint = ReturnType<typeof terminalsFeature>['endpoints'][number];

const LEAVE_KEY = '\x1d';

const { stdin, stdout } = process;
const windowSize = (): { cols?: number; rows?: number } =>
  stdout.columns ? { cols: stdout.columns, rows: stdout.rows } : {};

export async function shell(
  { api, connection }: ApiContext<TerminalEndpoint>,
  workspace: string,
  { join }: { join?: string },
): Promise<void> {
  if (!stdin.isTTY) throw new OperatorError('berth shell needs a terminal. Under Compose, use `exec` without -T.');
  const { id } = join
    ? { id: join }
    : await api('POST', '/api/workspaces/:workspace/terminals', { workspace, ...windowSize() });
  const url = urlOf('/api/workspaces/:workspace/terminals/:id', { workspace, id });
  const exitCode = await attach(connection, await connection.webSocket(url));
  if (exitCode === undefined) console.error(`\nLeft ${id}. \`berth shell ${workspace} --join ${id}\` returns to it.`);
  else process.exitCode = exitCode ?? 1;
}

/** Joins this terminal to the socket until it closes. Gives the exit code if the process ended. */
async function attach(connection: Connection, socket: WebSocket): Promise<number | null | undefined> {
  let exitCode: number | null | undefined;
  socket.on('message', (message: Buffer, isBinary) => {
    if (isBinary) stdout.write(message);
    else ({ exitCode } = JSON.parse(String(message)));
  });
  await untilOpen(connection, socket);
  const resize = (): void => socket.send(JSON.stringify(windowSize()));
  resize();
  stdout.on('resize', resize);
  stdin
    .setRawMode(true)
    .on('data', (keys: Buffer) => (String(keys) === LEAVE_KEY ? socket.close() : socket.send(keys)));
  await once(socket, 'close').finally(() => stdin.setRawMode(false).destroy());
  return exitCode;
}
