import { urlOf } from '../../../client/api.ts';
import { runChannel } from '../../../client/channel.ts';
import { commandLine, statusOf } from '../../../client/command-line.ts';
import { BerthError, errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { ApiContext } from '../../kernel/cli/context.ts';
import { printable } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { RemoteEndpoint } from './endpoints.ts';

const PASSED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'] as const;
/** As with ssh, it tells Berth's own failure from the command's. */
const OWN_FAILURE = 255;

export async function exec(
  { api, connection }: ApiContext<RemoteEndpoint>,
  workspace: string,
  words: string[],
  options: { cwd?: string; env?: Record<string, string> },
): Promise<void> {
  const cut = new AbortController();
  function passSignals(id: string): void {
    for (const signal of PASSED_SIGNALS) {
      // It goes by a request of its own, because on the channel it would wait behind input that is not being read.
      process.on(signal, () =>
        api('POST', '/api/workspaces/:workspace/exec/:id/signal', { workspace, id, signal }).catch((error) => {
          if (error.code !== 'E_NOT_FOUND') cut.abort(error);
        }),
      );
    }
  }
  const { stdin: input, stdout, stderr } = process;
  const request = { ...options, command: commandLine(words.length === 1 ? (words[0] as string) : words) };
  try {
    const url = urlOf('/api/workspaces/:workspace/exec', { workspace });
    const ends = { input, stdout, stderr, onStart: passSignals, signal: cut.signal };
    process.exitCode = statusOf(await runChannel(connection, url, request, ends));
  } catch (error) {
    if (errnoOf(error) === 'EPIPE') {
      process.exitCode = statusOf({ exitCode: null, signal: 'SIGPIPE' });
      return;
    }
    if (!(error instanceof BerthError || error instanceof OperatorError)) throw error;
    console.error(`berth: ${printable(error.message)}`);
    process.exitCode = OWN_FAILURE;
  } finally {
    for (const signal of PASSED_SIGNALS) process.removeAllListeners(signal);
    input.destroy();
  }
}
