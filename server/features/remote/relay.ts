import type { WebSocket } from 'ws';
import type { Exit } from '../../../client/channel.ts';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { FarEnd, Outgoing } from './far-end.ts';

function lost(): BerthError {
  return new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    'The connection inside the workspace ended early: it was reset, or the workspace was stopped. Connecting again starts it.',
  );
}

/** Carries bytes both ways, at the pace of the slower side, until the far end is done or `signal` aborts. */
export function relay(socket: WebSocket, far: FarEnd, signal: AbortSignal): Promise<Exit> {
  const { stream } = far;
  return new Promise((resolve, reject) => {
    let isOver = false;
    function finish(outcome: { exit: Exit } | { error: unknown }): void {
      if (isOver) return;
      isOver = true;
      socket.off('message', write).resume();
      if (!stream.closed && !(far.isPort && 'exit' in outcome)) far.hangUp();
      stream.destroy();
      if ('exit' in outcome) resolve(outcome.exit);
      else reject(outcome.error);
    }

    function write(message: Buffer, isBinary: boolean): void {
      if (stream.writableEnded) return;
      if (!isBinary) stream.end();
      else if (!stream.write(message)) socket.pause();
    }

    let unsent = 0;
    function send(outgoing: Outgoing): void {
      if (isOver) return;
      if (!Buffer.isBuffer(outgoing) && outgoing.exit) return void finish({ exit: outgoing.exit });
      unsent++;
      socket.send(Buffer.isBuffer(outgoing) ? outgoing : JSON.stringify(outgoing), () => --unsent || stream.resume());
      if (socket.bufferedAmount > 0) stream.pause();
    }

    if (signal.aborted) return finish({ error: signal.reason });
    if (stream.destroyed) return finish({ error: lost() });
    signal.addEventListener('abort', () => finish({ error: signal.reason }));
    send({ started: { id: far.id } });
    socket.on('message', write).resume();
    stream.on('drain', () => socket.resume());
    stream.on('data', (bytes: Buffer) => {
      try {
        for (const outgoing of far.read(bytes)) send(outgoing);
      } catch (error) {
        finish({ error });
      }
    });
    // A stream that was reset ends its own writing half, which must not pass for the client's end of input.
    let wasReset = false;
    stream.once('aborted', () => {
      wasReset = true;
    });
    stream.once('end', () => (far.isPort && !wasReset ? send({ eof: true }) : finish({ error: lost() })));
    stream.once('close', () => {
      const isWhole = far.isPort && stream.readableEnded && !wasReset;
      finish(isWhole ? { exit: { exitCode: 0, signal: null } } : { error: lost() });
    });
  });
}
