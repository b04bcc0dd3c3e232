import type { Form } from '../masking.ts';
import { type Automaton, ROOT, STRIDE } from './automaton.ts';

/** Positions count from the start of the stream. */
interface Span {
  start: number;
  end: number;
  mask: string;
}

/**
 * Replaces forms in a text that arrives in parts, in time linear in the text. Forms that overlap become one mask, that
 * of the first, so that no part of either is left.
 */
export class MaskStream {
  private state = ROOT;
  private written = 0;
  /** The end of what was written, which has not been read. */
  private unread = '';
  private spans: Span[] = [];
  /** Where the last mask that was read ends. A later form may extend it. */
  private maskedUntil = 0;

  constructor(private automaton: Automaton) {}

  /** The end of the text so far, where it may be the start of a form. */
  get unfinished(): Form {
    return this.automaton.unfinishedAt(this.state);
  }

  /** Goes on with other forms, which must include the present ones. */
  use(automaton: Automaton): void {
    const { text } = this.unfinished;
    this.automaton = automaton;
    this.state = ROOT;
    for (let at = 0; at < text.length; at++) this.state = automaton.step(this.state, text.charCodeAt(at));
  }

  write(text: string): void {
    const { automaton, written } = this;
    let { state } = this;
    for (let at = 0, examined = -1; at < text.length; ) {
      const start = at - automaton.depthOf(state);
      if (start > examined && at - start < STRIDE) {
        examined = automaton.skip(text, start);
        if (examined > start) {
          at = examined;
          state = ROOT;
        }
      }
      state = automaton.step(state, text.charCodeAt(at++));
      const form = automaton.matchAt(state);
      if (form) this.add({ start: written + at - form.text.length, end: written + at, mask: form.mask });
    }
    this.state = state;
    this.written += text.length;
    this.unread += text;
  }

  /** Masks the last characters that were written, which must not have been read. */
  cover(length: number, mask: string): void {
    this.add({ start: this.written - length, end: this.written, mask });
  }

  /** The masked text since the last read. It holds back what may be the start of a form, unless that is short enough. */
  read(mostShown = 0): string {
    const { length } = this.unfinished.text;
    return this.readUntil(this.written - (length <= mostShown ? 0 : length));
  }

  end(): string {
    return this.readUntil(this.written);
  }

  private add(span: Span): void {
    for (let last = this.spans.at(-1); last && last.end > span.start; last = this.spans.at(-1)) {
      this.spans.pop();
      if (last.start > span.start || (last.start === span.start && last.end < span.end)) continue;
      span.start = last.start;
      span.mask = last.mask;
    }
    if (span.start < this.maskedUntil) this.maskedUntil = span.end;
    else this.spans.push(span);
  }

  private readUntil(limit: number): string {
    const { unread } = this;
    const offset = this.written - unread.length;
    const parts: string[] = [];
    let done = Math.max(offset, this.maskedUntil);
    for (const { start, end, mask } of this.spans) {
      if (start >= limit) break;
      parts.push(unread.slice(done - offset, Math.max(start, done) - offset), mask);
      done = end;
      this.maskedUntil = end;
    }
    this.spans = this.spans.slice(parts.length / 2);
    const until = Math.max(done, limit);
    parts.push(unread.slice(done - offset, until - offset));
    this.unread = unread.slice(until - offset);
    return parts.join('');
  }
}
