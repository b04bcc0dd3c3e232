import {
  type Form,
  formsOf,
  MASK_PATTERN,
  matchesIn,
  type Secret,
  unfinishedIn,
} from '../../../sandbox-image/protocol/masking.ts';

/**
 * The shortest piece of a secret that is masked at a cut. A shorter one reveals little, and too often matches other
 * text.
 */
const SHORTEST_PIECE = 4;
/** How results show that a line or a text was shortened. */
const CUT = /(\n…\n|…)/;
/** Fields that `truncated` or `startColumn` beside them may have cut at either end. */
const CUT_FIELDS = new Set(['text', 'body', 'diff', 'value', 'snapshot']);

export interface Cuts {
  start?: boolean;
  end?: boolean;
}

/** Takes a fixed set of secrets out of texts and replies. */
export class Masker {
  private readonly forms: Form[];
  private readonly subsets = new Map<string, Masker>();

  constructor(readonly secrets: Secret[]) {
    const forms = formsOf(secrets);
    const masks = new Set(forms.map(({ mask }) => mask));
    // A mask is replaced by itself, so that masking twice changes nothing.
    this.forms = [...forms, ...[...masks].map((mask) => ({ text: mask, mask }))].sort(
      (a, b) => b.text.length - a.text.length,
    );
  }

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
    if (this.isEmpty) return text;
    let masked = '';
    let done = 0;
    for (const { start, form } of matchesIn(text, this.forms)) {
      masked += text.slice(done, start) + form.mask;
      done = start + form.text.length;
    }
    const parts = (masked + text.slice(done)).split(CUT);
    const cutsOf = (index: number): Cuts => ({
      start: index > 0 || cuts.start,
      end: index < parts.length - 1 || cuts.end,
    });
    return parts.map((part, index) => this.withoutPieces(part, cutsOf(index))).join('');
  }

  /** A copy of any JSON value. `base64` fields stay as they are, since a mask would only corrupt them. */
  json<Value>(value: Value, cuts?: Cuts): Value {
    if (this.isEmpty) return value;
    if (typeof value === 'string') return this.text(value, cuts) as Value;
    if (Array.isArray(value)) return value.map((item) => this.json(item)) as Value;
    if (typeof value !== 'object' || value === null) return value;
    if ('toJSON' in value && typeof value.toJSON === 'function') return value;
    const { truncated, startColumn } = value as Record<string, unknown>;
    const own = { start: Boolean(truncated || startColumn), end: Boolean(truncated) };
    const fields = Object.entries(value).map(([key, field]) =>
      key === 'base64' ? [key, field] : [this.text(key), this.json(field, CUT_FIELDS.has(key) ? own : undefined)],
    );
    return Object.fromEntries(fields);
  }

  /** The name of a secret that is in `text`, whole or at a cut. */
  find(text: string, cuts: Cuts): string | undefined {
    const withoutMasks = text.replace(MASK_PATTERN, ' ');
    const masked = this.text(withoutMasks, cuts);
    return masked === withoutMasks ? undefined : [...masked.matchAll(MASK_PATTERN)][0]?.[1];
  }

  private withoutPieces(part: string, { start, end }: Cuts): string {
    if (part.length < SHORTEST_PIECE || (!start && !end)) return part;
    const around = start && end && this.forms.find(({ text }) => text.includes(part));
    if (around) return around.mask;
    const rest = start ? this.withoutLeadingPiece(part) : part;
    const last = end ? unfinishedIn(rest, this.forms) : undefined;
    return last && rest.length - last.start >= SHORTEST_PIECE ? rest.slice(0, last.start) + last.form.mask : rest;
  }

  private withoutLeadingPiece(part: string): string {
    const opening = part.slice(0, SHORTEST_PIECE);
    let longest = { length: 0, mask: '' };
    for (const { text, mask } of this.forms) {
      let at = text.indexOf(opening, 1);
      while (at >= 0 && !part.startsWith(text.slice(at))) at = text.indexOf(opening, at + 1);
      if (at >= 0 && text.length - at > longest.length) longest = { length: text.length - at, mask };
    }
    return longest.mask + part.slice(longest.length);
  }
}
