import { DrawingFilter } from '../../protocol/secret-search/drawing-filter.ts';
import { MaskStream } from '../../protocol/secret-search/mask-stream.ts';
import type { OutputFilter } from '../processes/output.ts';
import { KnownSecrets } from './known-secrets.ts';

const NOTHING = Buffer.alloc(0);
/** This many characters of a possible secret pass at once on a terminal, because a typed key has to echo. */
const ECHOED_AT_ONCE = 3;

/**
 * Masks a stream before it is logged, so that no cursor, cut or screen can ever divide a secret. What may be the start
 * of one is held back until the next chunk tells.
 */
export class MaskFilter implements OutputFilter {
  private latest: KnownSecrets;
  private known = new KnownSecrets([]);
  private stream: MaskStream | undefined;
  private drawing: DrawingFilter | undefined;

  constructor(
    private readonly current: () => KnownSecrets,
    private readonly isTerminal = false,
  ) {
    this.latest = current();
    this.learn();
  }

  get isHolding(): boolean {
    return this.drawing?.isHolding ?? false;
  }

  push(chunk: Buffer): Buffer {
    if (this.current() !== this.latest) this.learn();
    if (!this.stream) return chunk;
    this.stream.write(chunk.toString('latin1'));
    return this.drawn(this.stream.read(this.isTerminal ? ECHOED_AT_ONCE : 0));
  }

  release(): Buffer {
    return this.drawing?.release() ?? NOTHING;
  }

  end(): Buffer {
    return this.stream ? Buffer.concat([this.drawn(this.stream.end()), this.release()]) : NOTHING;
  }

  private drawn(text: string): Buffer {
    const bytes = Buffer.from(text, 'latin1');
    return this.drawing?.push(bytes) ?? bytes;
  }

  /** A process keeps the values that it started with, so those stay masked after they are changed or taken away. */
  private learn(): void {
    this.latest = this.current();
    this.known = this.latest.including(this.known);
    if (this.known.secrets.length === 0) return;
    this.stream ??= new MaskStream(this.known.automaton);
    this.stream.use(this.known.automaton);
    if (!this.isTerminal) return;
    this.drawing ??= new DrawingFilter(this.known.pieces);
    this.drawing.pieces = this.known.pieces;
  }
}
