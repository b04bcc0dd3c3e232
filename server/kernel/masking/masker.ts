import { type Form, formsOf, MASK_PATTERN, maskOf, type Secret } from '../../../sandbox-image/protocol/masking.ts';
import { Automaton } from '../../../sandbox-image/protocol/secret-search/automaton.ts';
import { DrawingFilter } from '../../../sandbox-image/protocol/secret-search/drawing-filter.ts';
import { DrawnPieces } from '../../../sandbox-image/protocol/secret-search/drawn-pieces.ts';
import { GRAM } from '../../../sandbox-image/protocol/secret-search/gram-table.ts';
import { MaskStream } from '../../../sandbox-image/protocol/secret-search/mask-stream.ts';
import { atOnce, inTurns, type Steps } from '../../lib/steps.ts';
import { CutPieces } from './cut-pieces.ts';

/**
 * The shortest piece of a secret that is masked at a cut. A shorter one reveals little, and too often matches other
 * text.
 */
const SHORTEST_PIECE = GRAM;
/** How results show that a line or a text was shortened, alone or on a line of its own. */
const CUT = '…';
/** Fields that `truncated` or `startColumn` beside them may have cut at either end. */
const CUT_FIELDS = new Set(['text', 'body', 'diff', 'value', 'snapshot']);
/** What a terminal showed, where they stand beside a `screen`. */
const DRAWN_FIELDS = new Set(['screen', 'output']);
const STEP_CHARACTERS = 4 * 1024;

export interface Cuts {
  start?: boolean;
  end?: boolean;
}

/** Takes a fixed set of secrets out of texts and replies, in time linear in the text. */
export class Masker {
  /** Each is built when it is first needed. */
  private readonly built: { forms?: Form[]; automaton?: Automaton; cut?: CutPieces; drawn?: DrawnPieces } = {};
  private readonly subsets = new Map<string, Masker>();

  constructor(readonly secrets: Secret[]) {}

  get isEmpty(): boolean {
    return this.secrets.length === 0;
  }

  /** A masker of some of the secrets. Equal choices share one, because its indexes can be large. */
  only(isChosen: (secret: Secret) => boolean): Masker {
    const chosen = this.secrets.filter(isChosen);
    if (chosen.length === this.secrets.length) return this;
    const key = chosen.map(({ name }) => name).join();
    const subset = this.subsets.get(key) ?? new Masker(chosen);
    this.subsets.set(key, subset);
    return subset;
  }

  /** Also masks the piece of a secret that is left beside an ellipsis, or at an end that `cuts` names. */
  text(text: string, cuts: Cuts = {}): string {
    return this.isEmpty ? text : atOnce(this.textSteps(text, cuts));
  }

  /** As `text`, for one that may be large: other requests are served meanwhile. */
  async textInTurns(text: string, cuts: Cuts = {}): Promise<string> {
    return this.isEmpty ? text : inTurns(this.textSteps(text, cuts));
  }

  /** A copy of any JSON value. `base64` fields stay as they are, since a mask would only corrupt them. */
  json<Value>(value: Value, cuts?: Cuts): Value {
    return this.isEmpty ? value : (atOnce(this.jsonSteps(value, cuts)) as Value);
  }

  /** As `json`, for a value that may be large: other requests are served meanwhile. */
  async jsonInTurns<Value>(value: Value): Promise<Value> {
    return this.isEmpty ? value : ((await inTurns(this.jsonSteps(value))) as Value);
  }

  /** The name of a secret that is in `text`, whole or at a cut. */
  async find(text: string, cuts: Cuts): Promise<string | undefined> {
    const [first] = (await this.textInTurns(text.replace(MASK_PATTERN, ' '), cuts)).matchAll(MASK_PATTERN);
    return first?.[1];
  }

  /** What a `DrawingFilter` masks in a terminal's bytes. */
  get drawnPieces(): DrawnPieces {
    this.built.drawn ??= new DrawnPieces(this.secrets);
    return this.built.drawn;
  }

  private get forms(): Form[] {
    this.built.forms ??= formsOf(this.secrets);
    return this.built.forms;
  }

  private get automaton(): Automaton {
    if (!this.built.automaton) {
      // A mask is replaced by itself, so that masking twice changes nothing.
      const masks = this.secrets.map(({ name }) => ({ text: maskOf(name), mask: maskOf(name) }));
      const byText = new Map([...this.forms, ...masks].map((form) => [form.text, form]));
      this.built.automaton = new Automaton([...byText.values()]);
    }
    return this.built.automaton;
  }

  private get cutPieces(): CutPieces {
    this.built.cut ??= new CutPieces(this.forms);
    return this.built.cut;
  }

  private *textSteps(text: string, cuts: Cuts = {}): Steps<string> {
    if (text.length < SHORTEST_PIECE) return text;
    const stream = new MaskStream(this.automaton);
    let masked = '';
    let written = 0;
    let read = 0;
    const writeUntil = (end: number): void => {
      stream.write(text.slice(written, end));
      written = end;
    };
    for (const { start, end } of partsOf(text)) {
      const isEndCut = end < text.length || Boolean(cuts.end);
      if (start > 0 || cuts.start) {
        if (!this.cutPieces.isIndexed) yield* this.cutPieces.index();
        const piece = this.cutPieces.after(text, start, end, isEndCut);
        if (piece) {
          writeUntil(start + piece.length);
          stream.cover(piece.length, piece.mask);
        }
      }
      do {
        writeUntil(Math.min(end, written + STEP_CHARACTERS));
        if (written - read < STEP_CHARACTERS) continue;
        masked += stream.read();
        read = written;
        yield;
      } while (written < end);
      const last = isEndCut ? stream.unfinished : undefined;
      if (last && last.text.length >= SHORTEST_PIECE) stream.cover(last.text.length, last.mask);
    }
    return masked + stream.end();
  }

  private *drawnSteps(text: string): Steps<string> {
    const filter = new DrawingFilter(this.drawnPieces);
    const bytes = Buffer.from(text);
    const parts: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += STEP_CHARACTERS) {
      parts.push(filter.push(bytes.subarray(at, at + STEP_CHARACTERS)));
      yield;
    }
    return Buffer.concat([...parts, filter.release()]).toString();
  }

  private *jsonSteps(value: unknown, cuts?: Cuts): Steps<unknown> {
    if (typeof value === 'string') {
      yield;
      return yield* this.textSteps(value, cuts);
    }
    if (typeof value !== 'object' || value === null) return value;
    if ('toJSON' in value && typeof value.toJSON === 'function') return value;
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (const item of value) items.push(yield* this.jsonSteps(item));
      return items;
    }
    const { truncated, startColumn, screen } = value as Record<string, unknown>;
    const own = { start: Boolean(truncated || startColumn), end: Boolean(truncated) };
    const fields: [string, unknown][] = [];
    for (const [key, field] of Object.entries(value)) {
      let masked = key === 'base64' ? field : yield* this.jsonSteps(field, CUT_FIELDS.has(key) ? own : undefined);
      if (screen !== undefined && DRAWN_FIELDS.has(key) && typeof masked === 'string')
        masked = yield* this.drawnSteps(masked);
      fields.push([yield* this.textSteps(key), masked]);
    }
    return Object.fromEntries(fields);
  }
}

/** The stretches of a text between its cuts. */
function* partsOf(text: string): Generator<{ start: number; end: number }> {
  let start = 0;
  for (let at = text.indexOf(CUT); at >= 0; at = text.indexOf(CUT, start)) {
    const lineBreak = at > start && text[at - 1] === '\n' && text[at + 1] === '\n' ? 1 : 0;
    yield { start, end: at - lineBreak };
    start = at + 1 + lineBreak;
  }
  yield { start, end: text.length };
}
