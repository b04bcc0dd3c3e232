import '@xterm/xterm/css/xterm.css';
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import { MONOSPACE } from '../../shell/theme.ts';
import { admitTerminalStyles } from './strict-styles.ts';

export const BACKGROUND = '#101216';
export const FONT_SIZE = 13;

/** What may wait to be drawn. Beyond it, joining again skips to the current screen. */
const LONGEST_BACKLOG_BYTES = 4 * 1024 * 1024;

export type SeatState = { is: 'joining' | 'joined' | 'lost' } | { is: 'ended'; exitCode: number | null };

interface Events {
  onState(state: SeatState): void;
  /** The person pressed the keys that give the keyboard back to the page. */
  onLeave(): void;
}

/** A terminal on the page, joined to a process by a WebSocket. */
export class Seat {
  private readonly terminal = new Terminal({
    fontFamily: MONOSPACE,
    fontSize: FONT_SIZE,
    cursorBlink: true,
    scrollback: 5000,
    theme: { background: BACKGROUND, foreground: '#e6e8eb' },
    // A program's links hide where they lead, so they are not followed.
    linkHandler: { activate: () => {} },
  });
  private readonly fitter = new FitAddon();
  private readonly resizes = new ResizeObserver(() => this.fit());
  private socket: WebSocket | undefined;
  private backlog = 0;
  private isDisposed = false;

  constructor(
    frame: HTMLElement,
    private readonly path: string,
    private readonly events: Events,
  ) {
    const { terminal } = this;
    terminal.loadAddon(this.fitter);
    admitTerminalStyles();
    terminal.open(frame);
    terminal.onData((keys) => this.send(new TextEncoder().encode(keys)));
    terminal.onBinary((report) => this.send(Uint8Array.from(report, (byte) => byte.charCodeAt(0))));
    terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => {
      if (key !== 'Escape' || !shiftKey) return true;
      events.onLeave();
      return false;
    });
    this.resizes.observe(frame);
    this.join();
  }

  join(): void {
    if (this.isDisposed) return;
    this.leave();
    this.events.onState({ is: 'joining' });
    const socket = new WebSocket(location.origin.replace(/^http/, 'ws') + this.path);
    this.socket = socket;
    socket.binaryType = 'arraybuffer';
    let last: SeatState = { is: 'lost' };
    socket.onclose = () => this.events.onState(last);
    socket.onmessage = ({ data }) => {
      if (typeof data !== 'string') return this.draw(new Uint8Array(data));
      const { cols, rows, exitCode } = JSON.parse(data);
      if (exitCode === undefined) this.begin(cols, rows);
      else last = { is: 'ended', exitCode };
    };
  }

  type(keys: string): void {
    this.terminal.input(keys);
    this.terminal.focus();
  }

  dispose(): void {
    this.isDisposed = true;
    this.leave();
    this.resizes.disconnect();
    this.terminal.dispose();
  }

  /** The screen comes drawn at the process's own size, and is fitted once it is there. */
  private begin(cols: number, rows: number): void {
    const { terminal } = this;
    terminal.write('', () => {
      terminal.reset();
      terminal.resize(Math.min(cols, 1000), Math.min(rows, 1000));
      setTimeout(() => this.fit(), 100);
    });
    terminal.focus();
    this.events.onState({ is: 'joined' });
  }

  private draw(bytes: Uint8Array): void {
    if (this.backlog > LONGEST_BACKLOG_BYTES) {
      this.leave();
      this.terminal.write('', () => this.join());
      return;
    }
    this.backlog += bytes.length;
    this.terminal.write(bytes, () => {
      this.backlog -= bytes.length;
    });
  }

  private fit(): void {
    if (this.isDisposed) return;
    this.fitter.fit();
    this.send(JSON.stringify({ cols: this.terminal.cols, rows: this.terminal.rows }));
  }

  private send(message: string | Uint8Array<ArrayBuffer>): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(message);
  }

  private leave(): void {
    if (this.socket) Object.assign(this.socket, { onclose: null, onmessage: null }).close();
  }
}
