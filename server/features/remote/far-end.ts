import type { Duplex } from 'node:stream';
import type { ServerMessage } from '../../../client/channel.ts';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { FrameReader } from '../../../sandbox-image/protocol/history/frames.ts';
import { exitFrame } from '../../../sandbox-image/protocol/remote.ts';
import { OUTPUT_FRAME } from '../../../sandbox-image/protocol/remote-frames.ts';
import type { OpenStream } from '../../kernel/workspaces/link.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

/** For the client: output with its kind in the first byte, or a message. */
export type Outgoing = Buffer | ServerMessage;

/** What a channel leads to inside a workspace. */
export interface FarEnd {
  id: string;
  stream: Duplex;
  /** Reads the next bytes of the stream, and throws if they make no sense. */
  read(bytes: Buffer): Outgoing[];
  /** Each direction ends by itself, and the channel is done when both have. */
  isPort?: true;
  hangUp(): void;
}

const tagged = (kind: number, bytes: Buffer): Buffer => Buffer.concat([Buffer.of(kind), bytes]);

/** Turns a daemon's frames, split anywhere, into what the client is sent. */
export function outputReader(): FarEnd['read'] {
  const frames = new FrameReader();
  return (bytes) => {
    try {
      return frames.push(bytes).map(({ kind, body }) => {
        if (kind === OUTPUT_FRAME.stdout || kind === OUTPUT_FRAME.stderr) return tagged(kind, body);
        if (kind !== OUTPUT_FRAME.exit || body.length > 200) throw new Error('Not a frame of output');
        return { exit: exitFrame.parse(JSON.parse(String(body))) };
      });
    } catch (cause) {
      const message =
        'The workspace sent something that is not output. If it goes on, stop the workspace and try again.';
      throw new BerthError('E_WORKSPACE_UNAVAILABLE', message, { cause });
    }
  };
}

export function programEnd(workspace: Workspace, { output: { id }, stream }: OpenStream<{ id: string }>): FarEnd {
  const hangUp = (): void => void (workspace.isLinked && workspace.call('remote.hangUp', { id }).catch(() => {}));
  return { id, stream, read: outputReader(), hangUp };
}

export function portEnd(workspace: Workspace, { output, stream }: OpenStream<{ connection: string }>): FarEnd {
  const { connection } = output;
  return {
    id: connection,
    stream,
    isPort: true,
    read: (bytes) => [tagged(OUTPUT_FRAME.stdout, bytes)],
    hangUp: () => void (workspace.isLinked && workspace.call('ports.hangUp', { connection }).catch(() => {})),
  };
}
