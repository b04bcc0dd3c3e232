import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { RELAY_COMMAND } from './containers.ts';
import { type Engine, ignoreStatus } from './engine.ts';
import { stdioOf } from './frames.ts';

/** Longer than the relay waits for the daemon. */
const GREETING_TIMEOUT_MS = 45_000;

/** The stream to a container's daemon once that has sent its first frame, or nothing if the container or its daemon is gone. */
export async function openRelay(engine: Engine, container: string): Promise<Duplex | undefined> {
  const connection = await engine.ask(async (docker) => {
    const exec = await docker
      .getContainer(container)
      .exec({ Cmd: RELAY_COMMAND, AttachStdin: true, AttachStdout: true, AttachStderr: true })
      .catch(ignoreStatus(404, 409));
    return exec?.start({ hijack: true, stdin: true }).catch(ignoreStatus(404, 409));
  });
  if (!connection) return undefined;
  (connection as Socket).setNoDelay?.(true);
  const { stdio } = stdioOf(connection);
  if (await receivesGreeting(stdio)) return stdio;
  stdio.destroy();
  return undefined;
}

const SETTINGS_FRAME = 4;
const FRAME_TYPE_OFFSET = 3;

/** An HTTP/2 server opens with its settings. An exec that could not start prints the engine's complaint instead. */
function receivesGreeting(stdio: Duplex): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(settle, GREETING_TIMEOUT_MS, false);
    const fail = (): void => settle(false);
    function look(): void {
      const start: Buffer | null = stdio.read(FRAME_TYPE_OFFSET + 1);
      if (start === null) return;
      stdio.unshift(start);
      settle(start[FRAME_TYPE_OFFSET] === SETTINGS_FRAME);
    }
    function settle(greeted: boolean): void {
      clearTimeout(timer);
      stdio.off('readable', look).off('end', fail).off('close', fail);
      resolve(greeted);
    }
    stdio.on('readable', look).on('end', fail).on('close', fail).on('error', fail);
  });
}
