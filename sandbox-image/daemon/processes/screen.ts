import type { Duplex, Writable } from 'node:stream';
import serializeAddon from '@xterm/addon-serialize';
import headless from '@xterm/headless';
import type { TerminalSize } from './child.ts';

const SCROLLBACK_LINES = 200;
const MAX_VIEWER_BACKLOG_BYTES = 512 * 1024;
const RESET = '\x1bc';

export interface ScreenText {
  screen: string;
  screenCursor: { row: number; column: number };
}

/** What a terminal shows, and the people who watch it. */
export class Screen {
  private readonly terminal: headless.Terminal;
  private readonly serializer = new serializeAddon.SerializeAddon();
  private readonly viewers = new Map<Duplex, { behind: boolean }>();
  private closed = false;

  constructor(
    size: TerminalSize,
    private readonly input: Writable,
  ) {
    const options = { ...size, scrollback: SCROLLBACK_LINES, allowProposedApi: true, logLevel: 'off' } as const;
    this.terminal = new headless.Terminal(options);
    this.terminal.loadAddon(this.serializer);
    // Programs ask their terminal questions, such as where the cursor is. A viewer's terminal answers for itself.
    this.terminal.onData((answer) => {
      if (this.viewers.size === 0 && input.writable && !input.writableNeedDrain) input.write(answer);
    });
  }

  get size(): TerminalSize {
    return { cols: this.terminal.cols, rows: this.terminal.rows };
  }

  get isFullScreen(): boolean {
    return this.terminal.buffer.active.type === 'alternate';
  }

  get usesApplicationKeys(): boolean {
    return this.terminal.modes.applicationCursorKeysMode;
  }

  /** Viewers get a chunk once it is drawn, so a drawing of the screen and the chunks after it always fit together. */
  write(chunk: Buffer, drawn: () => void): void {
    this.terminal.write(chunk, () => {
      for (const [viewer, state] of this.viewers) {
        if (state.behind) continue;
        viewer.write(chunk);
        state.behind = viewer.writableLength > MAX_VIEWER_BACKLOG_BYTES;
      }
      drawn();
    });
  }

  resize({ cols, rows }: TerminalSize): void {
    this.terminal.resize(cols, rows);
  }

  /** Settles when all that was written so far is drawn. */
  drawn(): Promise<void> {
    return new Promise((resolve) => this.terminal.write('', resolve));
  }

  text(): ScreenText {
    const buffer = this.terminal.buffer.active;
    const lines = Array.from({ length: this.terminal.rows }, (_, row) =>
      (buffer.getLine(buffer.baseY + row)?.translateToString(true) ?? '').trimEnd(),
    );
    return {
      screen: lines.join('\n').trimEnd(),
      screenCursor: { row: buffer.cursorY + 1, column: buffer.cursorX + 1 },
    };
  }

  attach(viewer: Duplex): void {
    if (viewer.destroyed) return;
    viewer.write(this.serializer.serialize());
    if (this.closed) {
      viewer.resume().end();
      return;
    }
    const state = { behind: false };
    this.viewers.set(viewer, state);
    viewer.on('drain', () => this.catchUp(viewer, state));
    viewer.once('close', () => this.detach(viewer));
    viewer.once('aborted', () => viewer.destroy());
    viewer.once('end', () => this.detach(viewer));
    viewer.pipe(this.input, { end: false });
  }

  close(): void {
    this.closed = true;
    for (const [viewer, state] of this.viewers) {
      this.catchUp(viewer, state);
      this.detach(viewer);
    }
  }

  private catchUp(viewer: Duplex, state: { behind: boolean }): void {
    if (state.behind && viewer.writable) viewer.write(RESET + this.serializer.serialize());
    state.behind = false;
  }

  private detach(viewer: Duplex): void {
    if (this.viewers.delete(viewer)) viewer.unpipe(this.input).resume().end();
  }
}
