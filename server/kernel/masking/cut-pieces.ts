import type { Form } from '../../../sandbox-image/protocol/masking.ts';
import { GRAM, GramTable, gramAt } from '../../../sandbox-image/protocol/secret-search/gram-table.ts';
import type { Steps } from '../../lib/steps.ts';

/**
 * Finds the rest of a secret whose start was cut off. It goes by grams, not by whole pieces, so that its time does not
 * depend on the secrets.
 */
export class CutPieces {
  private readonly masks: string[];
  private readonly grams: GramTable;
  private readonly lastGrams: GramTable;
  private readonly unindexed: Form[];
  private readonly longest: number;

  constructor(forms: Form[]) {
    this.masks = ['', ...new Set(forms.map(({ mask }) => mask))];
    this.grams = new GramTable(forms.reduce((sum, { text }) => sum + text.length, 0));
    this.lastGrams = new GramTable(forms.length);
    this.unindexed = forms.toReversed();
    this.longest = forms.reduce((most, { text }) => Math.max(most, text.length), 0);
  }

  get isIndexed(): boolean {
    return this.unindexed.length === 0;
  }

  *index(): Steps<void> {
    for (let form = this.unindexed.pop(); form; form = this.unindexed.pop()) {
      const { text, mask } = form;
      const number = this.masks.indexOf(mask);
      for (let at = 0; at + GRAM <= text.length; at++) this.grams.add(gramAt(text, at), number);
      this.lastGrams.add(gramAt(text, text.length - GRAM), number);
      yield;
    }
  }

  /**
   * The longest stretch from `start` whose grams are all in secrets, and that stops where a secret does, or at `end` if
   * the text is cut there too.
   */
  after(text: string, start: number, end: number, isEndCut: boolean): { length: number; mask: string } | undefined {
    let found: { length: number; mask: string } | undefined;
    for (let length = GRAM; length <= Math.min(end - start, this.longest); length++) {
      const gram = gramAt(text, start + length - GRAM);
      const within = this.grams.get(gram);
      if (within === 0) break;
      const number = this.lastGrams.get(gram) || (isEndCut && start + length === end ? within : 0);
      if (number > 0) found = { length, mask: this.masks[number] as string };
    }
    return found;
  }
}
