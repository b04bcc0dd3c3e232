import { type Context, createContext, Script } from 'node:vm';
import { errnoOf } from '../../protocol/errors.ts';
import type { Log } from './log.ts';
import { wholeLength, withoutEscapes } from './plain-text.ts';

const WINDOW_BYTES = 128 * 1024;
/** A match may span two windows by this much. */
const OVERLAP_CHARACTERS = 4096;
const MATCH_TIMEOUT_MS = 100;
const MATCH_ATTEMPTS = 5;

export type Finding = 'found' | 'absent' | 'too_slow';

/** Looks through a growing log for a pattern, as a regular expression and as plain text: prompts are full of `[y/N]`. */
export class PatternSearch {
  private readonly expression: RegExp | undefined;
  private readonly script = new Script('expression.test(text)');
  private context: Context | undefined;
  private carried = '';

  constructor(
    private readonly log: Log,
    private readonly pattern: string,
    private position: number,
    /** What was just typed. The terminal's echo of it is not the program's answer. */
    private echo = '',
  ) {
    this.expression = /[\\^$.|?*+()[\]{}]/.test(pattern) ? expressionOf(pattern) : undefined;
  }

  get unsearchedBytes(): number {
    return this.log.length - this.position;
  }

  advance(): Finding {
    for (let bytes = this.nextWindow(); bytes.length > 0; bytes = this.nextWindow()) {
      const fresh = withoutEscapes(bytes.toString()).replace(/\r+\n?/g, '\n');
      const text = this.carried + this.withoutEcho(fresh);
      const finding = text === '' ? 'absent' : this.search(text);
      if (finding !== 'absent') return finding;
      // From the start of a line if possible, so that `^` does not match in the middle of one.
      const from = text.length - OVERLAP_CHARACTERS;
      this.carried = from <= 0 ? text : text.slice(text.indexOf('\n', from) + 1 || from);
    }
    return 'absent';
  }

  private nextWindow(): Buffer {
    const { gap, length } = this.log;
    if (gap && this.position >= gap.start) this.position = Math.max(this.position, gap.end);
    const atGap = gap !== undefined && this.position < gap.start && this.position + WINDOW_BYTES >= gap.start;
    const bytes = this.log.slice(this.position, atGap ? gap.start : Math.min(length, this.position + WINDOW_BYTES));
    const whole = atGap ? bytes : bytes.subarray(0, wholeLength(bytes));
    this.position += whole.length;
    return whole;
  }

  private withoutEcho(text: string): string {
    const shared = Math.min(text.length, this.echo.length);
    const isEcho = text.startsWith(this.echo.slice(0, shared));
    this.echo = isEcho ? this.echo.slice(shared) : '';
    return isEcho ? text.slice(shared) : text;
  }

  /** A regular expression can take for ever, and only a script with a timeout can be interrupted. */
  private search(text: string): Finding {
    if (text.includes(this.pattern)) return 'found';
    if (!this.expression) return 'absent';
    this.context ??= createContext({ expression: this.expression });
    this.context.text = text;
    const before = process.cpuUsage();
    for (let attempt = 0; attempt < MATCH_ATTEMPTS; attempt++) {
      try {
        return this.script.runInContext(this.context, { timeout: MATCH_TIMEOUT_MS }) ? 'found' : 'absent';
      } catch (error) {
        // On a busy machine the time may have gone to others, which is no fault of the pattern's.
        const starved = process.cpuUsage(before).user / 1000 < MATCH_TIMEOUT_MS / 2;
        if (errnoOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' || !starved) break;
      }
    }
    return 'too_slow';
  }
}

function expressionOf(pattern: string): RegExp | undefined {
  const ignoresCase = pattern.startsWith('(?i)');
  // A leading `.*` changes no answer, and makes the search of a long line quadratic.
  const source = pattern.slice(ignoresCase ? 4 : 0).replace(/^\.\*\??(?=.)/, '');
  try {
    return new RegExp(source, ignoresCase ? 'mi' : 'm');
  } catch {
    return undefined;
  }
}
