import type { Duplex } from 'node:stream';
import { encodeFrame, messageFrame } from '../../protocol/history/frames.ts';
import { OUTPUT_FRAME } from '../../protocol/remote-frames.ts';
import type { Channel, ProcessOutput } from '../processes/output.ts';
import type { ManagedProcess } from '../processes/process.ts';

/** Joins a program's pipes to a stream of the link, so that the slower end sets the pace. */
export class Attachment {
  private stream: Duplex | undefined;
  private process: ManagedProcess | undefined;
  /** What was printed before the stream was there. */
  private readonly early: Buffer[] = [];
  private isOver = false;

  /** `abandon` is called if the stream is cut while the program runs. */
  constructor(private readonly abandon: (process: ManagedProcess) => void) {}

  readonly observe = (output: ProcessOutput): void => {
    output.divert = (chunk: Buffer, channel: Channel) => this.send(encodeFrame(OUTPUT_FRAME[channel], chunk));
  };

  serve(process: ManagedProcess, stream: Duplex): void {
    this.process = process;
    this.stream = stream;
    if (stream.destroyed) return void this.hangUp();
    stream.once('aborted', () => this.hangUp()).once('close', () => this.hangUp());
    stream.on('drain', () => process.child?.flow?.resume());
    for (const frame of this.early.splice(0)) this.send(frame);
    const input = process.child?.input;
    // Input that the program no longer takes is dropped, so that the sender is not held up.
    if (input?.writable) stream.pipe(input).once('close', () => stream.resume());
    else stream.resume();
    if (process.child) process.onEnd(() => this.finish(process));
    else this.finish(process);
  }

  hangUp(): void {
    this.stream?.destroy();
    if (this.isOver) return;
    this.isOver = true;
    const { process } = this;
    if (!process?.child) return;
    process.child.input?.destroy();
    process.child.flow?.resume();
    this.abandon(process);
  }

  private send(frame: Buffer): void {
    if (this.isOver) return;
    if (!this.stream) this.early.push(frame);
    else if (!this.stream.write(frame)) this.process?.child?.flow?.pause();
  }

  private finish({ record: { exitCode, signal } }: ManagedProcess): void {
    if (this.isOver) return;
    this.isOver = true;
    this.stream?.end(messageFrame(OUTPUT_FRAME.exit, { exitCode, signal }));
  }
}
