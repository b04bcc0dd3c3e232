import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BerthError, errnoOf } from '../sandbox-image/protocol/errors.ts';
import { urlOf } from './api.ts';
import { runChannel } from './channel.ts';
import { commandLine, statusOf } from './command-line.ts';
import { Unanswered } from './failures.ts';
import type { Remote } from './remote.ts';
import type { ExecOptions, ExecResult, Workspace } from './workspace.ts';

const MAX_COLLECTED_BYTES = 64 * 2 ** 20;
const DOWNLOAD_TRIES = 3;

function collector(): { sink: Writable; text(): string } {
  const chunks: Buffer[] = [];
  let size = 0;
  const sink = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      size += chunk.length;
      chunks.push(chunk);
      const message = 'The command printed over 64 MB, and was stopped. Give it `stdout` and `stderr` streams.';
      done(size > MAX_COLLECTED_BYTES ? new BerthError('E_TOO_LARGE', message) : undefined);
    },
  });
  return { sink: sink.on('error', () => {}), text: () => String(Buffer.concat(chunks)) };
}

export function workspaceOn(remote: Remote, workspace: string): Workspace {
  const fileUrl = (path: string): string => urlOf('/api/workspaces/:workspace/file', { workspace, path });

  async function exec(command: string | string[], options: ExecOptions = {}): Promise<ExecResult> {
    const [out, err] = [collector(), collector()];
    const { cwd, env, stdin, stdout = out.sink, stderr = err.sink, signal } = options;
    const input = stdin === undefined || stdin instanceof Readable ? stdin : Readable.from([Buffer.from(stdin)]);
    const url = urlOf('/api/workspaces/:workspace/exec', { workspace });
    const request = { command: commandLine(command), cwd, env };
    const exit = await runChannel(remote, url, request, { input, stdout, stderr, signal });
    return { exitCode: statusOf(exit), signal: exit.signal, stdout: out.text(), stderr: err.text() };
  }

  async function download(path: string, to: string, tries = 1): Promise<void> {
    const response = await remote.request('GET', fileUrl(path));
    if (response.statusCode !== 200) throw await remote.explain(response);
    const draft = `${to}.${randomBytes(4).toString('hex')}.part`;
    try {
      await pipeline(response, createWriteStream(draft, { flags: 'wx' }));
      await rename(draft, to);
    } catch (error) {
      if (errnoOf(error) !== 'ECONNRESET') throw error;
      if (tries === DOWNLOAD_TRIES) throw await remote.explain(error as Error);
      await download(path, to, tries + 1);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async function upload(from: string, path: string): Promise<void> {
    const body = (await open(from)).createReadStream();
    try {
      const response = await remote.request('PUT', fileUrl(path), body);
      if (response.statusCode !== 200) throw await remote.explain(response);
      response.resume();
    } finally {
      body.destroy();
    }
  }

  async function remove(): Promise<void> {
    const url = urlOf('/api/workspaces/:workspace', { workspace });
    await remote.transport({ method: 'DELETE', url }).catch(async (error) => {
      // Only the answer may have been lost.
      const isGone = error instanceof Unanswered && (await remote.request('GET', url)).resume().statusCode === 404;
      if (!isGone) throw error;
    });
  }

  return { name: workspace, exec, download: (path, to) => download(path, to), upload, delete: remove };
}
