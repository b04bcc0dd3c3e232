import { type Form, formsOf, matchesIn, type Secret, unfinishedIn } from '../../protocol/masking.ts';
import type { OutputFilter } from '../processes/output.ts';

const NOTHING = Buffer.alloc(0);

/** One character for each byte, so that a chunk may end anywhere and binary output stays as it is. */
export function byteForms(secrets: Secret[]): Form[] {
  return formsOf(secrets)
    .map(({ text, mask }) => ({ text: Buffer.from(text).toString('latin1'), mask }))
    .sort((a, b) => b.text.length - a.text.length);
}

/**
 * Masks a stream before it is logged, so that no cursor, cut or screen can ever divide a secret. What may be the start
 * of one is held back until the next chunk tells.
 */
export class MaskFilter implements OutputFilter {
  private latest: Form[];
  private forms: Form[];
  private undecided = '';
  /** How much of `undecided` has been let through already. */
  private shown = 0;

  /** `mostShown` characters of a possible secret pass at once: in a terminal, a typed key has to echo. */
  constructor(
    private readonly current: () => Form[],
    private readonly mostShown = 0,
  ) {
    this.latest = current();
    this.forms = this.latest;
  }

  push(chunk: Buffer): Buffer {
    this.learn();
    return this.forms.length === 0 ? chunk : this.advance(this.undecided + chunk.toString('latin1'), false);
  }

  end(): Buffer {
    return this.undecided ? this.advance(this.undecided, true) : NOTHING;
  }

  /** A process keeps the values that it started with, so those stay masked after they are changed or taken away. */
  private learn(): void {
    if (this.current() === this.latest) return;
    this.latest = this.current();
    const byText = new Map([...this.forms, ...this.latest].map((form) => [form.text, form]));
    this.forms = [...byText.values()].sort((a, b) => b.text.length - a.text.length);
  }

  private advance(text: string, isLast: boolean): Buffer {
    const holdFrom = (from: number): number =>
      (isLast ? undefined : unfinishedIn(text, this.forms, from)?.start) ?? text.length;
    let hold = holdFrom(0);
    let done = this.shown;
    let output = '';
    for (const { start, form } of matchesIn(text, this.forms)) {
      if (start >= hold) break;
      output += text.slice(done, start) + form.mask;
      done = start + form.text.length;
      if (done > hold) hold = holdFrom(done);
    }
    const until = Math.max(done, text.length - hold <= this.mostShown ? text.length : hold);
    this.undecided = text.slice(hold);
    this.shown = until - hold;
    return Buffer.from(output + text.slice(done, until), 'latin1');
  }
}
