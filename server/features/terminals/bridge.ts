import type { WebSocket } from 'ws';
import { z } from 'zod';
import { DrawingFilter } from '../../../sandbox-image/protocol/secret-search/drawing-filter.ts';
import type { Masker } from '../../kernel/masking/masker.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { OpenStream } from '../../kernel/workspaces/link.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

/** Pings keep the connection open, because tunnels close one that stays silent. */
const PING_MS = 30_000;

export const terminalSize = z.object({ cols: z.int().min(1), rows: z.int().min(1) });

/** The daemon masks what is printed. This also covers a screen that was drawn before the workspace had a secret. */
function drawingMask(current: () => Masker): (chunk: Buffer) => Buffer {
  let filter: DrawingFilter | undefined;
  return (chunk) => {
    const masker = current();
    if (masker.isEmpty) return chunk;
    filter ??= new DrawingFilter(masker.drawnPieces);
    filter.pieces = masker.drawnPieces;
    return Buffer.concat([filter.push(chunk), filter.release()]);
  };
}

/**
 * Binary messages are the terminal's bytes. Text messages are JSON: `{cols, rows}` from either side, and at the end
 * `{exitCode}` from the server, if the process ended.
 */
export function bridgeTerminal(
  socket: WebSocket,
  workspace: Workspace,
  id: string,
  { output: size, stream }: OpenStream<object>,
  masking: Masking,
): void {
  const pings = setInterval(() => socket.ping(), PING_MS);
  socket.once('close', () => clearInterval(pings)).on('error', () => socket.terminate());
  socket.send(JSON.stringify(size));

  const masked = drawingMask(() => masking.inWorkspace(workspace.id));
  stream.on('data', (chunk: Buffer) => {
    stream.pause();
    socket.send(masked(chunk), () => stream.resume());
  });
  stream.on('drain', () => socket.resume());
  stream.once('close', () => stream.readableEnded || socket.close());
  stream.once('end', async () => {
    const ended = workspace.isLinked
      ? await workspace.call('processes.read', { id, maxBytes: 1 }).catch(() => {})
      : undefined;
    if (ended && ended.status !== 'running') socket.send(JSON.stringify({ exitCode: ended.exitCode }));
    socket.close();
  });

  socket.on('message', async (message, isBinary) => {
    if (isBinary) return void (stream.write(message) || socket.pause());
    try {
      await workspace.call('processes.resize', { id, ...terminalSize.parse(JSON.parse(String(message))) });
    } catch {
      // A size that cannot be read, or that comes after the end, changes nothing.
    }
  });
}
