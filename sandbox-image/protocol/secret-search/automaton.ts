import { type Form, SHORTEST_SECRET } from '../masking.ts';
import { GRAM, gramAt } from './gram-table.ts';

export const ROOT = 0;

/** A form that starts at any of this many places in a row has one gram of the text within its shortest length. */
export const STRIDE = SHORTEST_SECRET - GRAM + 1;

const OWNER = 0;
/** Stored plus one, as is `LONGEST`, so that zero means not set. */
const FALLBACK = 1;
const LONGEST = 2;
const FIELDS = 3;

const slotOf = (gram: number): number => Math.imul(gram, 0x9e3779b1) >>> 16;

/**
 * Finds all forms in one pass over a text (Aho-Corasick). A state is a prefix of a form, and is numbered by its place
 * in the first form that has it. Its links are worked out when a text first reaches it, so that long secrets cost
 * neither time nor resident memory until they appear.
 */
export class Automaton {
  private readonly forms: Form[];
  /** A form's prefix of length `n` is the state `offsets[form] + n`. */
  private readonly offsets: Int32Array;
  private readonly states: Int32Array;
  /** For a state at which forms part: the form that each next character leads into. */
  private readonly branches = new Map<number, Map<number, number>>();
  private readonly openingGrams = new Uint8Array(2 ** 16);

  /** The forms must differ, and none may be shorter than `SHORTEST_SECRET`. */
  constructor(forms: Form[]) {
    this.forms = forms.toSorted((a, b) => (a.text < b.text ? -1 : 1));
    this.offsets = new Int32Array(forms.length);
    const path: { form: number; shared: number }[] = [];
    let total = 0;
    for (const [form, { text }] of this.forms.entries()) {
      this.offsets[form] = total;
      total += text.length;
      for (let at = 0; at < STRIDE; at++) this.openingGrams[slotOf(gramAt(text, at))] = 1;
      const shared = sharedLength(text, this.forms[form - 1]?.text ?? '');
      while ((path.at(-1)?.shared ?? -1) >= shared) path.pop();
      const parent = (this.offsets[path.at(-1)?.form ?? 0] as number) + shared;
      this.branches.set(parent, (this.branches.get(parent) ?? new Map()).set(text.charCodeAt(shared), form));
      path.push({ form, shared });
    }
    this.states = new Int32Array((total + 1) * FIELDS);
  }

  /** The first place from `from` at which a form may start, in steps of `STRIDE`. */
  skip(text: string, from: number): number {
    let at = from;
    while (at + SHORTEST_SECRET <= text.length && !this.openingGrams[slotOf(gramAt(text, at + STRIDE - 1))])
      at += STRIDE;
    return at;
  }

  step(state: number, code: number): number {
    let unlinked: number[] | undefined;
    let next = ROOT;
    for (let at = state; ; at = this.field(at, FALLBACK) - 1) {
      const depth = this.depthOf(at);
      const owner = this.field(at, OWNER);
      const text = this.forms[owner]?.text ?? '';
      const form = depth < text.length && text.charCodeAt(depth) === code ? owner : this.branches.get(at)?.get(code);
      if (form !== undefined) {
        const child = (this.offsets[form] as number) + depth + 1;
        if (this.field(child, FALLBACK) > 0) {
          next = child;
          break;
        }
        this.states[child * FIELDS + OWNER] = form;
        unlinked ??= [];
        unlinked.push(child);
      }
      if (at === ROOT) break;
    }
    return unlinked ? unlinked.reduceRight((fallback, child) => this.link(child, fallback), next) : next;
  }

  /** How many characters the state has matched. */
  depthOf(state: number): number {
    return state - (this.offsets[this.field(state, OWNER)] ?? 0);
  }

  /** The longest form that ends at this state. */
  matchAt(state: number): Form | undefined {
    const longest = this.field(state, LONGEST);
    return longest > 0 ? this.forms[longest - 1] : undefined;
  }

  /** The longest ending of what was read that a form goes on from. Its text is empty if there is none. */
  unfinishedAt(state: number): Form {
    for (let at = state; at !== ROOT; at = this.field(at, FALLBACK) - 1) {
      const { text, mask } = this.forms[this.field(at, OWNER)] as Form;
      const depth = this.depthOf(at);
      if (depth < text.length || this.branches.has(at)) return { text: text.slice(0, depth), mask };
    }
    return { text: '', mask: '' };
  }

  private link(state: number, fallback: number): number {
    const owner = this.field(state, OWNER);
    const isWhole = this.depthOf(state) === this.forms[owner]?.text.length;
    this.states[state * FIELDS + FALLBACK] = fallback + 1;
    this.states[state * FIELDS + LONGEST] = isWhole ? owner + 1 : this.field(fallback, LONGEST);
    return state;
  }

  private field(state: number, field: number): number {
    return this.states[state * FIELDS + field] as number;
  }
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}
