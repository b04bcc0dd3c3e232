import type { Duplex } from 'node:stream';
import type { InputOf, OperationSet, OutputOf } from '../protocol/operation.ts';

export interface Request {
  /** Aborted when the server cancels the call or the link drops. */
  readonly signal: AbortSignal;
}

export type Handlers<Set extends OperationSet> = {
  [Name in keyof Set]: (
    input: InputOf<Set[Name]>,
    request: Request,
  ) => Promise<OutputOf<Set[Name]>> | OutputOf<Set[Name]>;
};

export interface OpenedStream<Output> {
  output: Output;
  /** Takes over the bytes, also of a stream that is already destroyed. Rejecting resets the stream. */
  serve(stream: Duplex): Promise<void> | void;
}

export type StreamHandlers<Set extends OperationSet> = {
  [Name in keyof Set]: (input: InputOf<Set[Name]>, request: Request) => Promise<OpenedStream<OutputOf<Set[Name]>>>;
};
