import { once } from 'node:events';
import { WebSocket } from 'ws';
import { type Control, readReply, withControl } from '../../kernel/cli/control.ts';
import { OperatorError } from '../../lib/operator-error.ts';

const LEAVE_KEY = '\x1d';

const { stdin, stdout } = process;
const windowSize = (): object => (stdout.columns ? { cols: stdout.columns, rows: stdout.rows } : {});

export function shell(workspace: string, { join }: { join?: string }): Promise<void> {
  if (!stdin.isTTY) throw new OperatorError('berth shell needs a terminal. Under Compose, use `exec` without -T.');
  const terminals = `/api/workspaces/${encodeURIComponent(workspace)}/terminals`;
  return withControl(async (control) => {
    const { id } = join ? { id: join } : await control.api<{ id: string }>('POST', terminals, windowSize());
    const exitCode = await sitAt(control, `${terminals}/${encodeURIComponent(id)}`);
    if (exitCode === undefined) console.error(`\nLeft ${id}. \`berth shell ${workspace} --join ${id}\` returns to it.`);
    else process.exitCode = exitCode ?? 1;
  });
}

/** Gives the exit code if the process ended. */
async function sitAt(control: Control, path: string): Promise<number | null | undefined> {
  const connection = await control.connect();
  const socket = new WebSocket(`ws://berth${path}`, { createConnection: () => connection });
  let exitCode: number | null | undefined;
  socket.on('message', (message: Buffer, isBinary) => {
    if (isBinary) stdout.write(message);
    else ({ exitCode } = JSON.parse(String(message)));
  });
  await new Promise((resolve, reject) => {
    socket.once('open', resolve).once('error', reject);
    socket.once('unexpected-response', (_request, response) => readReply(response).catch(reject));
  });
  const resize = (): void => socket.send(JSON.stringify(windowSize()));
  resize();
  stdout.on('resize', resize);
  stdin
    .setRawMode(true)
    .on('data', (keys: Buffer) => (String(keys) === LEAVE_KEY ? socket.close() : socket.send(keys)));
  await once(socket, 'close').finally(() => stdin.setRawMode(false).destroy());
  return exitCode;
}
